# One message for a job, however many nodes it has, and one for all daemons with the same trouble.
route:
  receiver: operators
  group_by: [alertname, job_id, user]
  group_wait: 30s
  repeat_interval: 12h

receivers:
  - name: operators
    webhook_configs:
      - url: https://chat.example.org/hooks/typewatch
