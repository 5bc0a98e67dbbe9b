locals {
  redis_users = { for role in local.redis_roles : role => "${var.name}-${role}" }
}

resource "aws_elasticache_subnet_group" "queue" {
  name       = var.name
  subnet_ids = aws_subnet.private[*].id
}

resource "aws_elasticache_parameter_group" "queue" {
  name   = var.name
  family = "valkey8"

  parameter {
    name  = "maxmemory-policy"
    value = "noeviction"
  }

  # Keeps a job's record in Redis's compact form.
  parameter {
    name  = "hash-max-listpack-value"
    value = "1024"
  }
}

resource "aws_elasticache_user" "role" {
  for_each      = local.redis_users
  engine        = "valkey"
  user_id       = each.value
  user_name     = each.value
  access_string = trimspace(file("${path.module}/../redis/${each.key}.acl"))
  passwords = [for label in var.redis_password_labels :
  aws_secretsmanager_secret_version.of["redis-${each.key}-${label}"].secret_string]
}

# A Valkey group without a default user lets nobody in without a name.
resource "aws_elasticache_user_group" "roles" {
  engine        = "valkey"
  user_group_id = var.name
  user_ids      = [for user in aws_elasticache_user.role : user.user_id]
}

resource "aws_elasticache_replication_group" "queue" {
  replication_group_id       = var.name
  description                = "Stockade's queue, keys and results"
  engine                     = "valkey"
  engine_version             = "8.0"
  node_type                  = var.redis_node_type
  num_cache_clusters         = 1 + var.redis_replicas
  automatic_failover_enabled = true
  multi_az_enabled           = true
  parameter_group_name       = aws_elasticache_parameter_group.queue.name
  subnet_group_name          = aws_elasticache_subnet_group.queue.name
  security_group_ids         = [aws_security_group.of["redis"].id]
  user_group_ids             = [aws_elasticache_user_group.roles.user_group_id]
  transit_encryption_enabled = true
  at_rest_encryption_enabled = true
  snapshot_retention_limit   = var.redis_backup_days
}
