variable "name" {
  description = "Starts the name of everything that is made, and is the scaling metric's dimension."
  type        = string
  default     = "stockade"
  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{0,18}[a-z0-9]$", var.name)) && !strcontains(var.name, "--")
    error_message = "The name must be 2 to 20 lower-case letters, digits and single inner hyphens."
  }
}

variable "availability_zones" {
  description = "Each gets a public subnet, a NAT gateway and a private subnet."
  type        = list(string)
  validation {
    condition     = length(var.availability_zones) >= 2 && length(var.availability_zones) <= 6
    error_message = "Give 2 to 6 zones: the load balancer and Redis's replica need a second one."
  }
}

variable "vpc_cidr" {
  description = "The new VPC's addresses, split into 16 subnets."
  type        = string
  default     = "10.77.0.0/16"
}

variable "certificate_arn" {
  description = "The load balancer's certificate, in ACM."
  type        = string
}

variable "client_cidrs" {
  description = "The IPv4 ranges that may reach the load balancer. A public site has 0.0.0.0/0."
  type        = set(string)
}

variable "ami_id" {
  description = "Debian 12, for the architecture of the package and the instance types."
  type        = string
}

variable "bucket" {
  description = "An S3 bucket of this region that holds the package and the images."
  type        = string
}

variable "package" {
  description = "The file from `make deb`: its key in the bucket, and its SHA-256."
  type        = object({ key = string, sha256 = string })
}

variable "worker_package" {
  description = "Another package for the workers, to upgrade them after the brokers."
  type        = object({ key = string, sha256 = string })
  default     = null
}

variable "images" {
  description = "Files from `stockade image export`: the SHA-256 of each, by its key in the bucket."
  type        = map(string)
  validation {
    condition     = length(var.images) > 0
    error_message = "Workers need at least one image."
  }
}

variable "settings" {
  description = "More of Stockade's settings for every role, such as {\"queue.max_jobs\" = 50000}. No secrets: user data is not private."
  type        = map(string)
  default     = {}
}

variable "boot_s" {
  description = "How long a new host gets before an old one is stopped for it. Allow for importing every image."
  type        = number
  default     = 600
}

variable "broker_count" {
  description = "Hosts that each run a broker and a scheduler."
  type        = number
  default     = 2
  validation {
    condition     = var.broker_count >= 1
    error_message = "At least one broker is needed."
  }
}

variable "broker_instance_type" {
  description = "A broker and a scheduler use a core each at most."
  type        = string
  default     = "c7i.large"
}

variable "worker_instance_types" {
  description = "In order of preference. Keep them alike in speed, since time limits are in seconds."
  type        = list(string)
  default     = ["m7i.2xlarge", "m6i.2xlarge"]
}

variable "worker_min" {
  description = "Workers to keep. Raise it before an exam: a new host takes minutes to start."
  type        = number
  default     = 1
  validation {
    condition     = var.worker_min >= 1
    error_message = "Keep at least one worker: a job that none can take ends after scheduler.no_worker_s."
  }
}

variable "worker_max" {
  description = "The most workers."
  type        = number
  default     = 10
}

variable "worker_on_demand" {
  description = "Workers that are never spot instances. A change replaces every worker."
  type        = number
  default     = 1
}

variable "worker_spot_percent" {
  description = "The share of spot instances above worker_on_demand. 0 is all on demand."
  type        = number
  default     = 0
  validation {
    condition     = var.worker_spot_percent >= 0 && var.worker_spot_percent <= 100
    error_message = "A percentage is from 0 to 100."
  }
}

variable "worker_disk_gb" {
  description = "For the system, the images and the cache of test data."
  type        = number
  default     = 40
}

variable "worker_drain_s" {
  description = "How long running passes get to end after a notice."
  type        = number
  default     = 90
  validation {
    condition     = var.worker_drain_s >= 0 && var.worker_drain_s <= (var.worker_spot_percent > 0 ? 100 : 3600)
    error_message = "A drain is 0 to 3600 s, and at most 100 s with spot instances, whose notice is two minutes."
  }
}

variable "backlog_per_slot" {
  description = "The waiting and running jobs for each slot that scaling aims at. Under 1 keeps slots free."
  type        = number
  default     = 0.8
  validation {
    condition     = var.backlog_per_slot > 0
    error_message = "The target must be above 0."
  }
}

variable "redis_node_type" {
  description = "See docs/capacity.md for the memory that jobs need."
  type        = string
  default     = "cache.m7g.large"
}

variable "redis_replicas" {
  description = "A job is accepted once one replica has it, so with only one, its loss stops new jobs."
  type        = number
  default     = 2
  validation {
    condition     = var.redis_replicas >= 1 && var.redis_replicas <= 5
    error_message = "Failover needs 1 to 5 replicas."
  }
}

variable "redis_password_labels" {
  description = "Each label is one set of Redis passwords; hosts use the last. To rotate, add a label, then remove the first."
  type        = list(string)
  default     = ["1"]
  validation {
    condition     = contains([1, 2], length(var.redis_password_labels))
    error_message = "An ElastiCache user has one or two passwords."
  }
}

variable "redis_backup_days" {
  description = "How long daily snapshots are kept. A snapshot holds the source of the jobs that were waiting."
  type        = number
  default     = 7
}

variable "ssh" {
  description = "An EC2 key pair, and the range inside or beside the VPC that may reach hosts with it. By default there is no way in."
  type        = object({ key_name = string, cidr = string })
  default     = null
}
