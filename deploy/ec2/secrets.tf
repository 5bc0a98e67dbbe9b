locals {
  redis_roles    = ["broker", "scheduler", "worker"]
  password_label = reverse(var.redis_password_labels)[0]
  secrets = toset(concat(["anonymous", "webhooks"], [
    for pair in setproduct(local.redis_roles, var.redis_password_labels) : "redis-${pair[0]}-${pair[1]}"
  ]))
  # For each role, the secret behind each of its environment variables.
  role_secrets = {
    broker = {
      STOCKADE_REDIS_PASSWORD   = "redis-broker-${local.password_label}"
      STOCKADE_ANONYMOUS_SECRET = "anonymous"
    }
    scheduler = {
      STOCKADE_REDIS_PASSWORD  = "redis-scheduler-${local.password_label}"
      STOCKADE_WEBHOOKS_SECRET = "webhooks"
    }
    worker = {
      STOCKADE_REDIS_PASSWORD = "redis-worker-${local.password_label}"
    }
  }
}

resource "aws_secretsmanager_secret" "of" {
  for_each    = local.secrets
  name_prefix = "${var.name}/${each.key}-"
}

data "aws_secretsmanager_random_password" "of" {
  for_each            = local.secrets
  password_length     = 48
  exclude_punctuation = true
}

resource "aws_secretsmanager_secret_version" "of" {
  for_each      = local.secrets
  secret_id     = aws_secretsmanager_secret.of[each.key].id
  secret_string = sensitive(data.aws_secretsmanager_random_password.of[each.key].random_password)

  # The data source draws a new password at every plan.
  lifecycle {
    ignore_changes = [secret_string]
  }
}

# The first broker to boot makes the key and stores it here.
resource "aws_secretsmanager_secret" "admin_key" {
  name_prefix = "${var.name}/admin-key-"
}
