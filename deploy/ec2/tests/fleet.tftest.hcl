# Applies the module to a mocked provider. Nothing here reaches AWS. The mock gives all instances of
# one resource the same id, so those are told apart by name.

mock_provider "aws" {
  mock_data "aws_region" {
    defaults = { region = "eu-west-1" }
  }
  mock_data "aws_partition" {
    defaults = { partition = "aws" }
  }
  mock_data "aws_secretsmanager_random_password" {
    defaults = { random_password = "marked0password0marked0password" }
  }
  mock_resource "aws_lb" {
    defaults = { arn = "arn:aws:elasticloadbalancing:eu-west-1:111111111111:loadbalancer/app/a/1" }
  }
  mock_resource "aws_lb_target_group" {
    defaults = { arn = "arn:aws:elasticloadbalancing:eu-west-1:111111111111:targetgroup/a/1" }
  }
  mock_resource "aws_iam_instance_profile" {
    defaults = { arn = "arn:aws:iam::111111111111:instance-profile/a" }
  }
  mock_resource "aws_launch_template" {
    defaults = { id = "lt-0123456789abcdef0", latest_version = 3 }
  }
}

variables {
  availability_zones = ["eu-west-1a", "eu-west-1b"]
  certificate_arn    = "arn:aws:acm:eu-west-1:111111111111:certificate/1"
  client_cidrs       = ["0.0.0.0/0"]
  ami_id             = "ami-0123456789abcdef0"
  bucket             = "files"
  package            = { key = "stockade.deb", sha256 = "aa" }
  images             = { "python $(id).tar.gz" = "bb" }
}

run "walls" {
  assert {
    condition     = alltrue([for each in aws_launch_template.host : each.metadata_options[0].http_tokens == "required" && each.metadata_options[0].http_put_response_hop_limit == 1])
    error_message = "Every host must have IMDSv2 only."
  }
  assert {
    condition     = alltrue([for group in [aws_autoscaling_group.workers, aws_autoscaling_group.brokers] : group.vpc_zone_identifier == toset(aws_subnet.private[*].id)])
    error_message = "Hosts belong in the private subnets."
  }
  assert {
    condition     = length(aws_vpc_security_group_ingress_rule.ssh) == 0 && !contains(values(local.paths)[*].to, "worker")
    error_message = "Nothing may connect to a worker."
  }
  assert {
    condition     = aws_lb_listener.https.protocol == "HTTPS" && aws_elasticache_replication_group.queue.transit_encryption_enabled && startswith(local.common_settings["redis.url"], "rediss://")
    error_message = "Clients and Redis must use TLS."
  }
  assert {
    condition = [for statement in jsondecode(aws_iam_role_policy.read["worker"].policy).Statement : statement.Resource] == [
      ["arn:aws:s3:::files/stockade.deb", "arn:aws:s3:::files/python $(id).tar.gz"],
      [aws_secretsmanager_secret.of["redis-worker-1"].arn],
    ] && local.readable_secrets.worker == ["redis-worker-1"]
    error_message = "A worker may read its own files and its own password, and nothing else."
  }
  assert {
    condition     = alltrue([for each in aws_launch_template.host : !strcontains(base64decode(each.user_data), "marked0password") && length(base64decode(each.user_data)) < 16384])
    error_message = "User data must hold no secret, and fit in 16 KiB."
  }
  assert {
    condition     = alltrue([for user in aws_elasticache_user.role : startswith(user.access_string, "on ") && !strcontains(user.access_string, "+@all") && !strcontains(user.access_string, "#")])
    error_message = "Each role has its own access string."
  }
}

run "scaling_on_spot" {
  variables {
    worker_spot_percent = 75
    settings            = { "worker.slots" = "4" }
  }
  assert {
    condition     = aws_autoscaling_group.workers.mixed_instances_policy[0].instances_distribution[0].on_demand_percentage_above_base_capacity == 25
    error_message = "The spot share is wrong."
  }
  assert {
    condition     = strcontains(file("files/publish-backlog.sh"), "--metric-name ${aws_autoscaling_policy.backlog.target_tracking_configuration[0].customized_metric_specification[0].metric_name} ")
    error_message = "The group must scale on the metric that brokers publish."
  }
  assert {
    condition     = yamldecode(yamldecode(base64decode(aws_launch_template.host["worker"].user_data)).write_files[1].content)["worker.drain_ms"] < 1000 * aws_autoscaling_lifecycle_hook.drain.heartbeat_timeout
    error_message = "A leaving host must be held for longer than its drain."
  }
  assert {
    condition     = yamldecode(yamldecode(base64decode(aws_launch_template.host["worker"].user_data)).write_files[1].content)["worker.slots"] == "4"
    error_message = "The operator's settings must reach the hosts."
  }
}

run "rotating_passwords" {
  variables {
    redis_password_labels = ["1", "2"]
  }
  assert {
    condition     = local.role_secrets.worker.STOCKADE_REDIS_PASSWORD == "redis-worker-2" && local.readable_secrets.worker == ["redis-worker-1", "redis-worker-2"]
    error_message = "New hosts get the new password and may read both."
  }
}

run "bad_input" {
  command = plan
  variables {
    worker_min          = 0
    worker_spot_percent = 100
    worker_drain_s      = 600
    redis_replicas      = 0
  }
  expect_failures = [var.worker_min, var.worker_drain_s, var.redis_replicas]
}
