resource "aws_lb" "front" {
  name                       = var.name
  load_balancer_type         = "application"
  subnets                    = aws_subnet.public[*].id
  security_groups            = [aws_security_group.of["front"].id]
  drop_invalid_header_fields = true
  # Longer than broker.max_wait_s, and shorter than broker.idle_timeout_s.
  idle_timeout = 130
  depends_on   = [aws_internet_gateway.fleet]
}

resource "aws_lb_target_group" "brokers" {
  name                 = "${var.name}-brokers"
  vpc_id               = aws_vpc.fleet.id
  protocol             = "HTTP"
  port                 = local.paths.front_to_broker.port
  deregistration_delay = aws_lb.front.idle_timeout

  # /readyz also needs Redis and a worker, and replacing brokers would mend neither.
  health_check {
    path                = "/healthz"
    interval            = 10
    healthy_threshold   = 2
    unhealthy_threshold = 2
  }
}

resource "aws_lb_listener" "https" {
  load_balancer_arn = aws_lb.front.arn
  protocol          = "HTTPS"
  port              = 443
  ssl_policy        = "ELBSecurityPolicy-TLS13-1-2-2021-06"
  certificate_arn   = var.certificate_arn

  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.brokers.arn
  }
}
