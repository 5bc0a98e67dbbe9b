locals {
  common_settings = {
    "redis.url"           = "rediss://${aws_elasticache_replication_group.queue.primary_endpoint_address}"
    "redis.wait_replicas" = 1
  }
  hosts = {
    broker = { roles = ["scheduler", "broker"], package = var.package, images = {}, disk_gb = 10 }
    worker = { roles = ["worker"], package = coalesce(var.worker_package, var.package), images = var.images, disk_gb = var.worker_disk_gb }
  }
  host_settings = {
    broker = {
      "broker.listen"          = "0.0.0.0:${local.paths.front_to_broker.port}"
      "broker.metrics_listen"  = "0.0.0.0:9090"
      "broker.trusted_proxies" = join(",", aws_subnet.public[*].cidr_block)
      "broker.idle_timeout_s"  = aws_lb.front.idle_timeout + 10
      # ElastiCache has no append-only file.
      "scheduler.aof_rewrite_s" = 0
    }
    worker = {
      "worker.notice_url" = "http://169.254.169.254"
      "worker.drain_ms"   = var.worker_drain_s * 1000
    }
  }
  # What files/boot.sh reads. It is data, so no name in it is ever run as a command.
  plans = { for kind, host in local.hosts : kind => {
    region    = data.aws_region.current.region
    fleet     = var.name
    namespace = local.metric_namespace
    bucket    = var.bucket
    package   = host.package
    images    = host.images
    stop_s    = var.worker_drain_s + 60
    admin_key = aws_secretsmanager_secret.admin_key.arn
    roles = { for role in host.roles : role => {
      user    = local.redis_users[role]
      secrets = { for variable, name in local.role_secrets[role] : variable => aws_secretsmanager_secret.of[name].arn }
    } }
  } }
}

resource "aws_launch_template" "host" {
  for_each               = local.hosts
  name_prefix            = "${var.name}-${each.key}-"
  image_id               = var.ami_id
  instance_type          = each.key == "broker" ? var.broker_instance_type : var.worker_instance_types[0]
  key_name               = try(var.ssh.key_name, null)
  vpc_security_group_ids = [aws_security_group.of[each.key].id]

  user_data = base64encode("#cloud-config\n${yamlencode({
    write_files = [
      { path = "/etc/stockade/plan.json", content = jsonencode(local.plans[each.key]) },
      { path = "/etc/stockade/stockade.yaml", content = yamlencode(merge(local.common_settings, local.host_settings[each.key], var.settings)) },
      { path = "/usr/local/sbin/stockade-boot", content = file("${path.module}/files/boot.sh"), permissions = "0755" },
      { path = "/usr/local/bin/stockade-publish-backlog", content = file("${path.module}/files/publish-backlog.sh"), permissions = "0755" },
    ]
    # A host that could not be set up stops, and so its group replaces it.
    runcmd = ["/usr/local/sbin/stockade-boot || shutdown +1"]
  })}")

  iam_instance_profile {
    arn = aws_iam_instance_profile.host[each.key].arn
  }

  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }

  block_device_mappings {
    device_name = "/dev/xvda"
    ebs {
      volume_size           = each.value.disk_gb
      volume_type           = "gp3"
      encrypted             = true
      delete_on_termination = true
    }
  }

  tag_specifications {
    resource_type = "instance"
    tags          = { Name = "${var.name}-${each.key}" }
  }

  # A host needs all of these as soon as it boots.
  depends_on = [aws_route.private, aws_route_table_association.private, aws_route.public, aws_iam_role_policy.read, aws_iam_role_policy.publish, aws_secretsmanager_secret_version.of]
}
