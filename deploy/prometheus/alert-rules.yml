# These need recording-rules.yml. Only the first is `critical`, which alertmanager.yml sends to a pager.
groups:
  - name: typewatch-pages
    rules:
      # The daemons decide what is critical, from more than their metrics show, so there is no
      # threshold and no `for` here. A limit that was reached stays critical after the job's end,
      # since a job can reach it between two scrapes and die. Recorded series would come later.
      - alert: TypewatchJobRunsOut
        expr: >
          max by (job_id, user, scheduler_id, resource) ((typewatch_job_limit_level == 2)
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
        labels:
          severity: critical
        annotations:
          summary: >-
            Job {{ $labels.job_id }} of {{ $labels.user }}
            {{- with $labels.scheduler_id }} (batch job {{ . }}){{ end }} runs out of {{ $labels.resource }}
          # Of the critical nodes, the one that has reached the limit, or will first, or is nearest.
          description: >-
            {{- $limit := printf "job_id=%q, resource=%q" $labels.job_id $labels.resource }}
            {{- $info := printf "typewatch_job_info{job_id=%q, user=%q}" $labels.job_id $labels.user }}
            {{- $critical := printf "and typewatch_job_limit_level{%s} == 2 and on (instance) %s" $limit $info }}
            {{- $reached := printf "topk(1, typewatch_job_limit_reached{%s} == 1 %s)" $limit $critical }}
            {{- $soonest := printf "bottomk(1, typewatch_job_seconds_left{%s} %s)" $limit $critical }}
            {{- $nearest := printf "topk(1, typewatch_job_limit_used{%s} / typewatch_job_limit{%s} %s)" $limit $limit $critical }}
            {{- range printf "%s or on () %s or on () %s" $reached $soonest $nearest | query }}
            {{- $here := printf "{%s, instance=%q}" $limit .Labels.instance }}
            {{- range printf "typewatch_job_info{job_id=%q, instance=%q}" $labels.job_id .Labels.instance | query }}
            {{- or .Labels.job_name "It" }} on {{ or .Labels.node .Labels.instance }}
            {{- end }}
            {{- if printf "typewatch_job_limit_reached%s == 1" $here | query }} has reached the limit
            {{- else }}
            {{- range printf "round(100 * typewatch_job_limit_used%s / typewatch_job_limit%s)" $here $here | query }} uses {{ .Value }}% of the limit{{ end }}
            {{- range printf "typewatch_job_seconds_left%s" $here | query }}, and has about {{ humanizeDuration .Value }} left{{ end }}
            {{- end }}.
            {{- range printf "typewatch_job_limit_site_info%s" $here | query }}
            The line to fix is {{ .Labels.location }}, which makes {{ .Labels.handle }}s with {{ .Labels.call }}{{ with .Labels.via }} via {{ . }}{{ end }}.
            {{- end }}
            {{- end }}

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

  # The same three for each other kind.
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
