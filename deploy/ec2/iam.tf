# A host may read its own files and secrets. A broker may also publish the scaling metric, and
# store the first key, which it cannot read back. A worker can write nothing.

locals {
  metric_namespace = "Stockade"
  # Every label's password, so that a host which boots during a rotation gets its own.
  readable_secrets = { for kind, host in local.hosts : kind => [for name in local.secrets : name if anytrue([
    for role in host.roles : startswith(name, "redis-${role}-") || contains(values(local.role_secrets[role]), name)
  ])] }
  statements = { for kind, host in local.hosts : kind => [
    {
      Effect   = "Allow"
      Action   = ["s3:GetObject"]
      Resource = [for key in concat([host.package.key], keys(host.images)) : "arn:${data.aws_partition.current.partition}:s3:::${var.bucket}/${key}"]
    },
    {
      Effect   = "Allow"
      Action   = ["secretsmanager:GetSecretValue"]
      Resource = [for name in local.readable_secrets[kind] : aws_secretsmanager_secret.of[name].arn]
    },
  ] }
}

resource "aws_iam_role" "host" {
  for_each    = local.hosts
  name_prefix = "${var.name}-${each.key}-"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy" "read" {
  for_each = local.hosts
  role     = aws_iam_role.host[each.key].id
  policy   = jsonencode({ Version = "2012-10-17", Statement = local.statements[each.key] })
}

resource "aws_iam_role_policy" "publish" {
  role = aws_iam_role.host["broker"].id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = ["cloudwatch:PutMetricData"]
      Resource  = "*" # The action has no resources; the condition narrows it.
      Condition = { StringEquals = { "cloudwatch:namespace" = local.metric_namespace } }
      }, {
      Effect   = "Allow"
      Action   = ["secretsmanager:DescribeSecret", "secretsmanager:PutSecretValue"]
      Resource = aws_secretsmanager_secret.admin_key.arn
    }]
  })
}

resource "aws_iam_instance_profile" "host" {
  for_each    = local.hosts
  name_prefix = "${var.name}-${each.key}-"
  role        = aws_iam_role.host[each.key].name
}
