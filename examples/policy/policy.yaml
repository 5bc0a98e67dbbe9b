# docs/policy.md explains each key. Check a file with `stockade policy check FILE`.
format: 1
fallback: notify

rules:
  # A forbidding rule wins, wherever it stands.
  - name: no webhooks for users
    forbid:
      kind: user
      sinks: webhook

  - name: no huge jobs
    forbid:
      above: {memory_mb: 4096, tests: 5000}

  # The first allowing rule that holds chooses the tier.
  - name: staff
    allow:
      kind: [service, admin]
      datasets: "*"

  - name: students
    allow:
      kind: user
      language: [python, c, cpp, java]
      labels: public
      at_most: {cpu_ms: 10000, memory_mb: 1024}

  - name: playground
    allow:
      kind: anonymous
      language: [python, javascript]
      at_most: {program_kb: 16}
