# Every broker of a fleet reports the same fleet-wide figures, so the rules take the greatest and
# never add brokers up. Give each fleet a job of its own, with a name that starts with "stockade".
groups:
  - name: stockade
    rules:
      - alert: StockadeBrokerDown
        expr: up{job=~"stockade.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A broker cannot be scraped.

      - alert: StockadeRedisDown
        expr: stockade_redis_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A broker cannot use Redis, and refuses jobs.

      - alert: StockadeNoScheduler
        expr: min by (job) (stockade_scheduler_silent_seconds) > 15
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No scheduler is running, so no job can finish.

      - alert: StockadeNoWorker
        expr: max by (job) (stockade_workers{state="ready"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker is taking jobs.

      - alert: StockadeWorkerLost
        expr: max by (job) (stockade_workers{state="lost"}) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A worker stopped answering without signing off.

      - alert: StockadeWorkerInTrouble
        expr: max by (job) (stockade_workers{state="trouble"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A worker claims nothing. The dashboard says why.

      - alert: StockadeLongWait
        expr: max by (job) (stockade_queue_oldest_wait_seconds) > 120
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Jobs wait over two minutes for a slot.

      - alert: StockadeQueueNearlyFull
        expr: >
          max by (job) (stockade_queue_jobs / stockade_queue_max_jobs) > 0.8
          or max by (job) (stockade_queue_bytes / stockade_queue_max_bytes) > 0.8
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The queue is over 80% full.

      - alert: StockadeRedisNearlyFull
        expr: max by (job) (stockade_redis_used_bytes / (stockade_redis_max_bytes > 0)) > 0.85
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Redis uses over 85% of its maxmemory.

      - alert: StockadeInternalErrors
        expr: >
          max by (job) (
            sum by (job, instance) (rate(stockade_jobs_total{verdict="internal_error"}[10m]))
            / sum by (job, instance) (rate(stockade_jobs_total[10m]))
          ) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of jobs end as internal_error.

      - alert: StockadeSandboxesFailing
        expr: >
          max by (job) (
            sum by (job, instance) (rate(stockade_passes_total{ended="sandbox_failed"}[10m]))
            / sum by (job, instance) (rate(stockade_passes_total[10m]))
          ) > 0.02
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: In over 2% of passes the sandbox does not answer.

      - alert: StockadePolicyRefused
        expr: stockade_broker_policy_refused == 1
        labels: {severity: warning}
        annotations:
          summary: A broker refuses its policy file, and goes on with the earlier one.

      - alert: StockadePolicyAlert
        expr: increase(stockade_broker_policy_alerts_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A caller sent a job that no rule decides. The event policy_alert says who.
