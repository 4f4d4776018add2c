# These need recording-rules.yml.
groups:
  # These three are about datatypes, which daemons of every release count.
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

  # The same three for each other kind, and one for the limits of all kinds.
  - name: typewatch-handle-alerts
    rules:
      - alert: TypewatchJobLeaksHandles
        expr: >
          job_id_handle:typewatch_handles_live:sum{handle!="datatype"}
            and on (job_id, user, handle)
            job_id_handle:typewatch_handles_alert_firing:sum{rule=~".*leak"} > 0
        labels:
          severity: warning
        annotations:
          summary: Job {{ $labels.job_id }} of {{ $labels.user }} leaks MPI {{ $labels.handle }}s
          description: >-
            {{ printf "%.0f" $value }} are live on all its nodes.
            {{- $sites := printf "job_id_site:typewatch_site_handles_live:sum{job_id=%q, user=%q, handle=%q, site_id!='other'}" $labels.job_id $labels.user $labels.handle }}
            {{- range printf "topk(1, deriv(%s[5m]) > 0)" $sites | query }}
            Most new ones come from {{ .Labels.call }} at {{ .Labels.location }}{{ with .Labels.via }} via {{ . }}{{ end }}.
            {{- end }}

      - alert: TypewatchHandleRuleFires
        expr: job_id_handle:typewatch_handles_alert_firing:sum{handle!="datatype", rule!~".*leak"} > 0
        labels:
          severity: warning
        annotations:
          summary: "'{{ $labels.rule }}' holds for job {{ $labels.job_id }} of {{ $labels.user }}"
          description: It holds for {{ $labels.handle }}s on {{ $value }} of the job's nodes.

      - alert: TypewatchJobHoldsManyHandles
        expr: >
          job_id_handle:typewatch_handles_live:sum{handle!="datatype"} > 100e6
            and on (job_id, user) job_id:typewatch_job_running:max == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: Job {{ $labels.job_id }} of {{ $labels.user }} holds very many MPI {{ $labels.handle }}s
          description: '{{ printf "%.0f" $value }} are live on all its nodes.'

      # One alert from nine tenths on, so that reaching the limit does not raise another. A job can
      # reach it between two scrapes and die, so a limit that was reached counts after the end too.
      - alert: TypewatchJobRunsOut
        expr: >
          job_id_resource:typewatch_job_limit_used:max_ratio >= 0.9
            and on (job_id, user) job_id:typewatch_job_running:max == 1
          or job_id_resource:typewatch_job_limit_used:max_ratio
            and job_id_resource:typewatch_job_limit_reached:max == 1
        labels:
          severity: critical
        annotations:
          summary: Job {{ $labels.job_id }} of {{ $labels.user }} runs out of MPI {{ $labels.resource }}
          # Windows and files take the place of communicators.
          description: >-
            {{- $job := printf "job_id=%q, user=%q" $labels.job_id $labels.user }}
            {{- if printf "job_id_resource:typewatch_job_limit_reached:max{%s, resource=%q} == 1" $job $labels.resource | query -}}
            A rank has reached its limit.
            {{- else -}}
            A rank uses {{ humanizePercentage $value }} of its limit.
            {{- end }}
            {{- $kinds := $labels.resource | reReplaceAll "s$" "" | reReplaceAll "communicator" "communicator|window|file" }}
            {{- range printf "topk(1, job_id_site:typewatch_site_handles_live:sum{%s, handle=~%q, site_id!='other'})" $job $kinds | query }}
            The most come from {{ .Labels.call }} at {{ .Labels.location }}{{ with .Labels.via }} via {{ . }}{{ end }}.
            {{- end }}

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
