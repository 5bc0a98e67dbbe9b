output "load_balancer_dns_name" {
  description = "Point the certificate's name here."
  value       = aws_lb.front.dns_name
}

output "broker_group" {
  description = "The brokers' autoscaling group."
  value       = aws_autoscaling_group.brokers.name
}

output "worker_group" {
  description = "The workers' autoscaling group."
  value       = aws_autoscaling_group.workers.name
}

output "broker_security_group_id" {
  description = "Open port 9090 in it to let a Prometheus scrape the brokers."
  value       = aws_security_group.of["broker"].id
}

output "private_subnet_ids" {
  description = "The subnets of the hosts and Redis."
  value       = aws_subnet.private[*].id
}

output "webhook_secret_arn" {
  description = "The secret with which receivers check a webhook's signature."
  value       = aws_secretsmanager_secret.of["webhooks"].arn
}

output "admin_key_secret_arn" {
  description = "Holds the first admin's key once a broker has started."
  value       = aws_secretsmanager_secret.admin_key.arn
}
