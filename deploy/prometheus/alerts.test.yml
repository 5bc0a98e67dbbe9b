# Run with: promtool test rules alerts.test.yml
# In each test all is well for 20 minutes, and then it is not.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - series: 'up{job="stockade", instance="a"}'
        values: 1x19 0x20
    alert_rule_test:
      - {alertname: StockadeBrokerDown, eval_time: 19m}
      - alertname: StockadeBrokerDown
        eval_time: 39m
        exp_alerts:
          - exp_labels: {job: stockade, instance: a, severity: critical}
            exp_annotations:
              summary: A broker cannot be scraped.

  - interval: 1m
    input_series:
      - series: 'stockade_redis_up{job="stockade", instance="a"}'
        values: 1x19 0x20
    alert_rule_test:
      - {alertname: StockadeRedisDown, eval_time: 19m}
      - alertname: StockadeRedisDown
        eval_time: 39m
        exp_alerts:
          - exp_labels: {job: stockade, instance: a, severity: critical}
            exp_annotations:
              summary: A broker cannot use Redis, and refuses jobs.

  - interval: 1m
    input_series:
      - series: 'stockade_scheduler_silent_seconds{job="stockade", instance="a"}'
        values: 1x19 60+60x20
    alert_rule_test:
      - {alertname: StockadeNoScheduler, eval_time: 19m}
      - alertname: StockadeNoScheduler
        eval_time: 39m
        exp_alerts:
          - exp_labels: {job: stockade, severity: critical}
            exp_annotations:
              summary: No scheduler is running, so no job can finish.

  - interval: 1m
    input_series:
      - series: 'stockade_workers{job="stockade", instance="a", state="ready"}'
        values: 1x19 0x20
    alert_rule_test:
      - {alertname: StockadeNoWorker, eval_time: 19m}
      - alertname: StockadeNoWorker
        eval_time: 39m
        exp_alerts:
          - exp_labels: {job: stockade, severity: critical}
            exp_annotations:
              summary: No worker is taking jobs.

  - interval: 1m
    input_series:
      - series: 'stockade_workers{job="stockade", instance="a", state="lost"}'
        values: 0x19 1x20
    alert_rule_test:
      - {alertname: StockadeWorkerLost, eval_time: 19m}
      - alertname: StockadeWorkerLost
        eval_time: 39m
        exp_alerts:
          - exp_labels: {job: stockade, severity: warning}
            exp_annotations:
              summary: A worker stopped answering without signing off.

  - interval: 1m
    input_series:
      - series: 'stockade_workers{job="stockade", instance="a", state="trouble"}'
        values: 0x19 1x20
    alert_rule_test:
      - {alertname: StockadeWorkerInTrouble, eval_time: 19m}
      - alertname: StockadeWorkerInTrouble
        eval_time: 39m
        exp_alerts:
          - exp_labels: {job: stockade, severity: warning}
            exp_annotations:
              summary: A worker claims nothing. The dashboard says why.

  - interval: 1m
    input_series:
      - series: 'stockade_queue_oldest_wait_seconds{job="stockade", instance="a"}'
        values: 100x19 130x20
    alert_rule_test:
      - {alertname: StockadeLongWait, eval_time: 19m}
      - alertname: StockadeLongWait
        eval_time: 39m
        exp_alerts:
          - exp_labels: {job: stockade, severity: warning}
            exp_annotations:
              summary: Jobs wait over two minutes for a slot.

  - interval: 1m
    input_series:
      - series: 'stockade_queue_jobs{job="stockade", instance="a"}'
        values: 79x19 81x20
      - series: 'stockade_queue_max_jobs{job="stockade", instance="a"}'
        values: 100x40
    alert_rule_test:
      - {alertname: StockadeQueueNearlyFull, eval_time: 19m}
      - alertname: StockadeQueueNearlyFull
        eval_time: 39m
        exp_alerts:
          - exp_labels: {job: stockade, severity: warning}
            exp_annotations:
              summary: The queue is over 80% full.

  - interval: 1m
    input_series:
      - series: 'stockade_queue_bytes{job="stockade", instance="a"}'
        values: 79x19 81x20
      - series: 'stockade_queue_max_bytes{job="stockade", instance="a"}'
        values: 100x40
    alert_rule_test:
      - {alertname: StockadeQueueNearlyFull, eval_time: 19m}
      - alertname: StockadeQueueNearlyFull
        eval_time: 39m
        exp_alerts:
          - exp_labels: {job: stockade, severity: warning}
            exp_annotations:
              summary: The queue is over 80% full.

  - interval: 1m
    input_series:
      - series: 'stockade_redis_used_bytes{job="stockade", instance="a"}'
        values: 90x40
      - series: 'stockade_redis_max_bytes{job="stockade", instance="a"}'
        values: 0x19 100x20
    alert_rule_test:
      - {alertname: StockadeRedisNearlyFull, eval_time: 19m}
      - alertname: StockadeRedisNearlyFull
        eval_time: 39m
        exp_alerts:
          - exp_labels: {job: stockade, severity: warning}
            exp_annotations:
              summary: Redis uses over 85% of its maxmemory.

  - interval: 1m
    input_series:
      - series: 'stockade_jobs_total{job="stockade", instance="a", verdict="ok"}'
        values: 0+1000x40
      - series: 'stockade_jobs_total{job="stockade", instance="a", verdict="internal_error"}'
        values: 0+5x19 125+30x20
    alert_rule_test:
      - {alertname: StockadeInternalErrors, eval_time: 19m}
      - alertname: StockadeInternalErrors
        eval_time: 39m
        exp_alerts:
          - exp_labels: {job: stockade, severity: critical}
            exp_annotations:
              summary: Over 1% of jobs end as internal_error.

  - interval: 1m
    input_series:
      - series: 'stockade_passes_total{job="stockade", instance="a", ended="completed"}'
        values: 0+1000x40
      - series: 'stockade_passes_total{job="stockade", instance="a", ended="sandbox_failed"}'
        values: 0+10x19 240+50x20
    alert_rule_test:
      - {alertname: StockadeSandboxesFailing, eval_time: 19m}
      - alertname: StockadeSandboxesFailing
        eval_time: 39m
        exp_alerts:
          - exp_labels: {job: stockade, severity: warning}
            exp_annotations:
              summary: In over 2% of passes the sandbox does not answer.

  - interval: 1m
    input_series:
      - series: 'stockade_broker_policy_refused{job="stockade", instance="a"}'
        values: 0x19 1x20
    alert_rule_test:
      - {alertname: StockadePolicyRefused, eval_time: 19m}
      - alertname: StockadePolicyRefused
        eval_time: 39m
        exp_alerts:
          - exp_labels: {job: stockade, instance: a, severity: warning}
            exp_annotations:
              summary: A broker refuses its policy file, and goes on with the earlier one.

  - interval: 1m
    input_series:
      - series: 'stockade_broker_policy_alerts_total{job="stockade", instance="a"}'
        values: 0x19 1x20
    alert_rule_test:
      - {alertname: StockadePolicyAlert, eval_time: 19m}
      - alertname: StockadePolicyAlert
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: stockade, instance: a, severity: warning}
            exp_annotations:
              summary: A caller sent a job that no rule decides. The event policy_alert says who.
