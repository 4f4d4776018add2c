# These need recording-rules.yml.
groups:
  - name: typewatch-job-alerts
    rules:
      # No `for`: the daemon's leak rule has watched the growth already.
      - alert: TypewatchJobLeaks
        expr: >
          job_id:typewatch_datatypes_live:sum
            and on (job_id, user) job_id:typewatch_alert_firing:sum{rule="leak"} > 0
        labels:
          severity: warning
        annotations:
          summary: Job {{ $labels.job_id }} of {{ $labels.user }} leaks MPI datatypes
          # The site that grows fastest, which need not be the largest yet.
          description: >-
            {{ printf "%.0f" $value }} are live on all its nodes.
            {{- $sites := printf "job_id_site:typewatch_site_datatypes_live:sum{job_id=%q, user=%q, site_id!='other'}" $labels.job_id $labels.user }}
            {{- range printf "topk(1, deriv(%s[5m]) > 0)" $sites | query }}
            Most new ones come from {{ .Labels.call }} at {{ .Labels.location }}.
            {{- end }}

      - alert: TypewatchRuleFires
        expr: job_id:typewatch_alert_firing:sum{rule!="leak"} > 0
        labels:
          severity: warning
        annotations:
          summary: "'{{ $labels.rule }}' holds for job {{ $labels.job_id }} of {{ $labels.user }}"
          description: It holds on {{ $value }} of the job's nodes.

      # No single node can judge a whole job. Choose a number that suits your machine.
      - alert: TypewatchJobHoldsMany
        expr: >
          job_id:typewatch_datatypes_live:sum > 100e6
            and on (job_id, user) job_id:typewatch_job_running:max == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Job {{ $labels.job_id }} of {{ $labels.user }} holds very many MPI datatypes
          description: '{{ printf "%.0f" $value }} are live on all its nodes.'

  - name: typewatch-daemon-alerts
    rules:
      - alert: TypewatchDaemonDown
        expr: up{job="typewatch"} == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The typewatch daemon on {{ $labels.node }} cannot be scraped
          description: Its jobs run on, but their sums lack this node. Check it and the token.

      - alert: TypewatchCannotStore
        expr: increase(typewatch_store_failures_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: The typewatch daemon on {{ $labels.node }} cannot write reports
          description: Its log names the file and the cause.

      - alert: TypewatchReloadFailed
        expr: increase(typewatch_reload_failures_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: The typewatch daemon on {{ $labels.node }} refused its new configuration
          description: It keeps the old one, and would not start again. Its log names the line.

      - alert: TypewatchMissesJobs
        expr: increase(typewatch_connections_dropped_total[15m]) > 0 or typewatch_jobs_omitted > 0
        labels:
          severity: info
        annotations:
          summary: The typewatch daemon on {{ $labels.node }} leaves out ranks or jobs
          description: A limit was reached, or a rank's library is of an unknown version.
