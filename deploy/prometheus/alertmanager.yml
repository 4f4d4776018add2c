# One message for a job, however many nodes it has, and one for all daemons with the same trouble.
route:
  receiver: operators
  group_by: [alertname, job_id, user]
  group_wait: 30s
  repeat_interval: 12h
  routes:
    # Only a job that will die of a leak, or has reached a limit, pages. It may have only minutes.
    - matchers: ['severity="critical"']
      receiver: pager
      group_wait: 0s

receivers:
  - name: operators
    webhook_configs:
      - url: https://chat.example.org/hooks/typewatch
  - name: pager
    webhook_configs:
      - url: https://pager.example.org/hooks/typewatch
