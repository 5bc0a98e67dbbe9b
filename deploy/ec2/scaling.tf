resource "aws_autoscaling_group" "brokers" {
  name_prefix               = "${var.name}-brokers-"
  min_size                  = var.broker_count
  max_size                  = var.broker_count
  vpc_zone_identifier       = aws_subnet.private[*].id
  target_group_arns         = [aws_lb_target_group.brokers.arn]
  health_check_type         = "ELB"
  health_check_grace_period = var.boot_s
  default_instance_warmup   = var.boot_s

  launch_template {
    id      = aws_launch_template.host["broker"].id
    version = aws_launch_template.host["broker"].latest_version
  }

  # A new host starts before an old one stops.
  instance_refresh {
    strategy = "Rolling"
    preferences {
      min_healthy_percentage = 100
      max_healthy_percentage = 200
    }
  }
}

resource "aws_autoscaling_group" "workers" {
  name_prefix             = "${var.name}-workers-"
  min_size                = var.worker_min
  max_size                = var.worker_max
  vpc_zone_identifier     = aws_subnet.private[*].id
  capacity_rebalance      = var.worker_spot_percent > 0
  default_instance_warmup = var.boot_s

  # Any change in this block replaces every worker, so worker_min must stay out of it.
  mixed_instances_policy {
    instances_distribution {
      on_demand_base_capacity                  = var.worker_on_demand
      on_demand_percentage_above_base_capacity = 100 - var.worker_spot_percent
      spot_allocation_strategy                 = "price-capacity-optimized"
    }
    launch_template {
      launch_template_specification {
        launch_template_id = aws_launch_template.host["worker"].id
        version            = aws_launch_template.host["worker"].latest_version
      }
      dynamic "override" {
        for_each = var.worker_instance_types
        content {
          instance_type = override.value
        }
      }
    }
  }

  instance_refresh {
    strategy = "Rolling"
    preferences {
      min_healthy_percentage = 100
      max_healthy_percentage = 150
    }
  }
}

# Holds a leaving host while its worker drains. The hook simply runs out, so workers need no right
# to complete it.
resource "aws_autoscaling_lifecycle_hook" "drain" {
  name                   = "drain"
  autoscaling_group_name = aws_autoscaling_group.workers.name
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  heartbeat_timeout      = var.worker_drain_s + 30
  default_result         = "CONTINUE"
}

# Every broker publishes the same figure, so their average is that figure.
resource "aws_autoscaling_policy" "backlog" {
  name                   = "backlog-per-slot"
  autoscaling_group_name = aws_autoscaling_group.workers.name
  policy_type            = "TargetTrackingScaling"

  target_tracking_configuration {
    target_value = var.backlog_per_slot
    customized_metric_specification {
      namespace   = local.metric_namespace
      metric_name = "BacklogPerSlot"
      statistic   = "Average"
      metric_dimension {
        name  = "Fleet"
        value = var.name
      }
    }
  }
}
