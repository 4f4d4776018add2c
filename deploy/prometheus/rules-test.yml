# promtool test rules rules-test.yml
rule_files: [recording-rules.yml, alert-rules.yml]
evaluation_interval: 1m
group_eval_order:
  [typewatch-pages, typewatch-jobs, typewatch-handles, typewatch-job-alerts, typewatch-handle-alerts,
   typewatch-daemon-alerts]

tests:
  - name: a job is summed over its nodes, apart from another user's job of the same id
    interval: 1m
    input_series:
      - {series: 'typewatch_job_info{instance="n1", job_id="j", user="ada", scheduler_id="7", job_name="ocean"}', values: 1x9}
      - {series: 'typewatch_job_info{instance="n2", job_id="j", user="ada", scheduler_id="7", job_name="ice"}', values: 1x9}
      - {series: 'typewatch_job_info{instance="n3", job_id="j", user="bob", job_name="ocean"}', values: 1x9}
      - {series: 'typewatch_datatypes_live{instance="n1", job_id="j"}', values: 3x9}
      - {series: 'typewatch_datatypes_live{instance="n2", job_id="j"}', values: 40x9}
      - {series: 'typewatch_datatypes_live{instance="n3", job_id="j"}', values: 500x9}
      - {series: 'typewatch_datatypes_peak{instance="n1", job_id="j"}', values: 2x9}
      - {series: 'typewatch_datatypes_peak{instance="n2", job_id="j"}', values: 30x9}
      - {series: 'typewatch_job_complete{instance="n1", job_id="j"}', values: 1x9}
      - {series: 'typewatch_job_complete{instance="n2", job_id="j"}', values: 0x9}
      - {series: 'typewatch_datatypes_created_total{instance="n1", job_id="j"}', values: 0+60x9}
      - {series: 'typewatch_datatypes_created_total{instance="n2", job_id="j"}', values: 0+120x9}
    promql_expr_test:
      - expr: job_id:typewatch_datatypes_live:sum
        eval_time: 6m
        exp_samples:
          - {labels: 'job_id:typewatch_datatypes_live:sum{job_id="j", user="ada", scheduler_id="7"}', value: 43}
          - {labels: 'job_id:typewatch_datatypes_live:sum{job_id="j", user="bob"}', value: 500}
      - {expr: "sum(job_id:typewatch_datatypes_peak:max)", eval_time: 6m, exp_samples: [{value: 30}]}
      - {expr: "sum(job_id:typewatch_job_complete:min)", eval_time: 6m, exp_samples: [{value: 0}]}
      - {expr: "sum(job_id:typewatch_datatypes_created:rate5m)", eval_time: 6m, exp_samples: [{value: 3}]}

  - name: a leak on two nodes is one alert, which names the growing site and not the largest
    interval: 1m
    input_series:
      - {series: 'typewatch_job_info{instance="n1", job_id="j", user="ada"}', values: 1x9}
      - {series: 'typewatch_job_info{instance="n2", job_id="j", user="ada"}', values: 1x9}
      - {series: 'typewatch_datatypes_live{instance="n1", job_id="j"}', values: 2000000+10x9}
      - {series: 'typewatch_datatypes_live{instance="n2", job_id="j"}', values: 0+10x9}
      - {series: 'typewatch_site_datatypes_live{instance="n1", job_id="j", site_id="a", call="MPI_Type_dup", location="pool.c:4"}', values: 2000000x9}
      - {series: 'typewatch_site_datatypes_live{instance="n1", job_id="j", site_id="b", call="MPI_Type_vector", location="halo.c:9"}', values: 0+10x9}
      - {series: 'typewatch_site_datatypes_live{instance="n2", job_id="j", site_id="b", call="MPI_Type_vector", location="halo.c:9"}', values: 0+10x9}
      - {series: 'typewatch_alert_firing{instance="n1", job_id="j", rule="leak"}', values: 0 0 1 1 1 0 0}
      - {series: 'typewatch_alert_firing{instance="n2", job_id="j", rule="leak"}', values: 0 0 0 1 1 1 0}
      - {series: 'typewatch_alert_firing{instance="n1", job_id="j", rule="live > 1000"}', values: 1 1 0x4}
    alert_rule_test:
      - {alertname: TypewatchJobLeaks, eval_time: 1m}
      - alertname: TypewatchJobLeaks
        eval_time: 4m
        exp_alerts:
          - exp_labels: {job_id: j, user: ada, severity: warning}
            exp_annotations:
              summary: Job j of ada leaks MPI datatypes
              description: 2000080 are live on all its nodes. Most new ones come from MPI_Type_vector at halo.c:9.
      - {alertname: TypewatchJobLeaks, eval_time: 6m}
      - alertname: TypewatchRuleFires
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job_id: j, user: ada, rule: live > 1000, severity: warning}
            exp_annotations:
              summary: "'live > 1000' holds for job j of ada"
              description: It holds on 1 of the job's nodes.
      - {alertname: TypewatchRuleFires, eval_time: 4m}

  - name: only the sum passes the threshold, and only while the job runs
    interval: 1m
    input_series:
      - {series: 'typewatch_job_info{instance="n1", job_id="j", user="ada"}', values: 1x9}
      - {series: 'typewatch_job_info{instance="n2", job_id="j", user="ada"}', values: 1x9}
      - {series: 'typewatch_datatypes_live{instance="n1", job_id="j"}', values: 60000000x9}
      - {series: 'typewatch_datatypes_live{instance="n2", job_id="j"}', values: 60000000x9}
      - {series: 'typewatch_job_running{instance="n1", job_id="j"}', values: 1x6 0x2}
      - {series: 'typewatch_job_running{instance="n2", job_id="j"}', values: 1 0x8}
    alert_rule_test:
      - {alertname: TypewatchJobHoldsMany, eval_time: 4m}
      - alertname: TypewatchJobHoldsMany
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job_id: j, user: ada, severity: warning}
            exp_annotations:
              summary: Job j of ada holds very many MPI datatypes
              description: 120000000 are live on all its nodes.
      - {alertname: TypewatchJobHoldsMany, eval_time: 8m}

  - name: each kind is summed by itself
    interval: 1m
    input_series:
      - {series: 'typewatch_job_info{instance="n1", job_id="j", user="ada"}', values: 1x9}
      - {series: 'typewatch_job_info{instance="n2", job_id="j", user="ada"}', values: 1x9}
      - {series: 'typewatch_handles_live{instance="n1", job_id="j", handle="communicator"}', values: 3x9}
      - {series: 'typewatch_handles_live{instance="n2", job_id="j", handle="communicator"}', values: 40x9}
      - {series: 'typewatch_handles_peak{instance="n1", job_id="j", handle="communicator"}', values: 2x9}
      - {series: 'typewatch_handles_peak{instance="n2", job_id="j", handle="communicator"}', values: 30x9}
      - {series: 'typewatch_handles_complete{instance="n1", job_id="j", handle="communicator"}', values: 1x9}
      - {series: 'typewatch_handles_complete{instance="n2", job_id="j", handle="communicator"}', values: 0x9}
      - {series: 'typewatch_handles_created_total{instance="n1", job_id="j", handle="communicator"}', values: 0+60x9}
      - {series: 'typewatch_handles_created_total{instance="n2", job_id="j", handle="communicator"}', values: 0+120x9}
      - {series: 'typewatch_handles_live{instance="n1", job_id="j", handle="group"}', values: 500x9}
      - {series: 'typewatch_handles_estimated_bytes{instance="n1", job_id="j", handle="communicator"}', values: 3000x9}
      - {series: 'typewatch_handles_estimated_bytes{instance="n2", job_id="j", handle="communicator"}', values: 40000x9}
    promql_expr_test:
      - {expr: 'sum(job_id_handle:typewatch_handles_live:sum{handle="communicator"})', eval_time: 6m, exp_samples: [{value: 43}]}
      - {expr: 'sum(job_id_handle:typewatch_handles_live:sum{handle="group"})', eval_time: 6m, exp_samples: [{value: 500}]}
      - {expr: 'sum(job_id_handle:typewatch_handles_estimated_bytes:sum)', eval_time: 6m, exp_samples: [{value: 43000}]}
      - {expr: 'sum(job_id_handle:typewatch_handles_peak:max)', eval_time: 6m, exp_samples: [{value: 30}]}
      - {expr: 'sum(job_id_handle:typewatch_handles_complete:min)', eval_time: 6m, exp_samples: [{value: 0}]}
      - {expr: 'sum(job_id_handle:typewatch_handles_created:rate5m)', eval_time: 6m, exp_samples: [{value: 3}]}

  - name: each kind that leaks has one alert, with its own site
    interval: 1m
    input_series:
      - {series: 'typewatch_job_info{instance="n1", job_id="j", user="ada"}', values: 1x9}
      - {series: 'typewatch_job_info{instance="n2", job_id="j", user="ada"}', values: 1x9}
      - {series: 'typewatch_datatypes_live{instance="n1", job_id="j"}', values: 0+99x9}
      - {series: 'typewatch_alert_firing{instance="n1", job_id="j", rule="leak"}', values: 0x4 1x4}
      - {series: 'typewatch_alert_firing{instance="n1", job_id="j", rule="any live > 50"}', values: 0 1x8}
      - {series: 'typewatch_handles_live{instance="n1", job_id="j", handle="datatype"}', values: 0+99x9}
      - {series: 'typewatch_handles_live{instance="n1", job_id="j", handle="communicator"}', values: 0+10x9}
      - {series: 'typewatch_handles_live{instance="n2", job_id="j", handle="communicator"}', values: 0+10x9}
      - {series: 'typewatch_handles_live{instance="n1", job_id="j", handle="group"}', values: 900x9}
      - {series: 'typewatch_site_handles_live{instance="n1", job_id="j", handle="datatype", site_id="a", call="MPI_Type_dup", location="pool.c:4"}', values: 0+99x9}
      - {series: 'typewatch_site_handles_live{instance="n1", job_id="j", handle="communicator", site_id="b", call="MPI_Comm_dup", location="solve.py:9", via="dolfinx"}', values: 0+10x9}
      - {series: 'typewatch_site_handles_live{instance="n2", job_id="j", handle="communicator", site_id="b", call="MPI_Comm_dup", location="solve.py:9", via="dolfinx"}', values: 0+10x9}
      - {series: 'typewatch_handles_alert_firing{instance="n1", job_id="j", handle="datatype", rule="leak"}', values: 0x4 1x4}
      - {series: 'typewatch_handles_alert_firing{instance="n1", job_id="j", handle="datatype", rule="any live > 50"}', values: 0 1x8}
      - {series: 'typewatch_handles_alert_firing{instance="n1", job_id="j", handle="communicator", rule="communicator leak"}', values: 0 0 1x7}
      - {series: 'typewatch_handles_alert_firing{instance="n2", job_id="j", handle="communicator", rule="communicator leak"}', values: 0x2 1x6}
      - {series: 'typewatch_handles_alert_firing{instance="n1", job_id="j", handle="group", rule="group leak"}', values: 0x9}
      - {series: 'typewatch_handles_alert_firing{instance="n1", job_id="j", handle="group", rule="any live > 50"}', values: 1x9}
    alert_rule_test:
      - {alertname: TypewatchJobLeaksHandles, eval_time: 1m}
      - {alertname: TypewatchJobLeaks, eval_time: 4m}
      - alertname: TypewatchJobLeaksHandles
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job_id: j, user: ada, handle: communicator, severity: warning}
            exp_annotations:
              summary: Job j of ada leaks MPI communicators
              description: 120 are live on all its nodes. Most new ones come from MPI_Comm_dup at solve.py:9 via dolfinx.
      - alertname: TypewatchHandleRuleFires
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job_id: j, user: ada, handle: group, rule: any live > 50, severity: warning}
            exp_annotations:
              summary: "'any live > 50' holds for job j of ada"
              description: It holds for groups on 1 of the job's nodes.

  - name: very many handles are judged kind by kind
    interval: 1m
    input_series:
      - {series: 'typewatch_job_info{instance="n1", job_id="j", user="ada"}', values: 1x9}
      - {series: 'typewatch_job_info{instance="n2", job_id="j", user="ada"}', values: 1x9}
      - {series: 'typewatch_handles_live{instance="n1", job_id="j", handle="datatype"}', values: 200000000x9}
      - {series: 'typewatch_handles_live{instance="n1", job_id="j", handle="group"}', values: 60000000x9}
      - {series: 'typewatch_handles_live{instance="n2", job_id="j", handle="group"}', values: 60000000x9}
      - {series: 'typewatch_handles_live{instance="n1", job_id="j", handle="info"}', values: 60000000x9}
      - {series: 'typewatch_job_running{instance="n1", job_id="j"}', values: 1x6 0x2}
    alert_rule_test:
      - {alertname: TypewatchJobHoldsManyHandles, eval_time: 4m}
      - alertname: TypewatchJobHoldsManyHandles
        eval_time: 6m
        exp_alerts:
          - exp_labels: {job_id: j, user: ada, handle: group, severity: warning}
            exp_annotations:
              summary: Job j of ada holds very many MPI groups
              description: 120000000 are live on all its nodes.
      - {alertname: TypewatchJobHoldsManyHandles, eval_time: 8m}

  - name: a job on many nodes pages once, with the time and the line of its worst critical node
    interval: 1m
    input_series:
      - {series: 'typewatch_job_info{instance="n1", job_id="j", user="ada", job_name="ocean", scheduler_id="81234"}', values: 1x9}
      - {series: 'typewatch_job_info{instance="n2", job_id="j", user="ada", job_name="ocean", scheduler_id="81234"}', values: 1x9}
      - {series: 'typewatch_job_info{instance="n3", job_id="j", user="ada", job_name="ocean", scheduler_id="81234"}', values: 1x9}
      - {series: 'typewatch_job_limit{instance="n1", job_id="j", resource="communicators"}', values: 2000x9}
      - {series: 'typewatch_job_limit_used{instance="n1", job_id="j", resource="communicators"}', values: 1000x9}
      - {series: 'typewatch_job_limit_level{instance="n1", job_id="j", resource="communicators"}', values: 1 1 2x7}
      - {series: 'typewatch_job_seconds_left{instance="n1", job_id="j", resource="communicators"}', values: 7200x9}
      - {series: 'typewatch_job_limit_reached{instance="n1", job_id="j", resource="communicators"}', values: 0x4 1x4}
      - {series: 'typewatch_job_limit_site_info{instance="n1", job_id="j", resource="communicators", handle="communicator", call="MPI_Comm_dup", location="solve.py:9", via="dolfinx"}', values: _ _ 1x7}
      - {series: 'typewatch_job_limit{instance="n2", job_id="j", resource="communicators"}', values: 2000x9}
      - {series: 'typewatch_job_limit_used{instance="n2", job_id="j", resource="communicators"}', values: 500x9}
      - {series: 'typewatch_job_limit_level{instance="n2", job_id="j", resource="communicators"}', values: 1 1 2x7}
      - {series: 'typewatch_job_seconds_left{instance="n2", job_id="j", resource="communicators"}', values: 570x9}
      - {series: 'typewatch_job_limit_site_info{instance="n2", job_id="j", resource="communicators", handle="window", call="MPI_Win_create", location="halo.c:7"}', values: _ _ 1x7}
      # A burst has less time left, and so has another user's job of the same id.
      - {series: 'typewatch_job_limit_level{instance="n3", job_id="j", resource="communicators"}', values: 1x9}
      - {series: 'typewatch_job_seconds_left{instance="n3", job_id="j", resource="communicators"}', values: 300x9}
      - {series: 'typewatch_job_info{instance="n4", job_id="j", user="bob"}', values: 1x9}
      - {series: 'typewatch_job_limit_level{instance="n4", job_id="j", resource="communicators"}', values: 1x9}
      - {series: 'typewatch_job_seconds_left{instance="n4", job_id="j", resource="communicators"}', values: 20x9}
    promql_expr_test:
      - {expr: 'sum(job_id_resource:typewatch_job_seconds_left:min{user="ada"})', eval_time: 3m, exp_samples: [{value: 300}]}
      - {expr: 'sum(job_id_resource:typewatch_job_limit_level:max{user="ada"})', eval_time: 3m, exp_samples: [{value: 2}]}
    alert_rule_test:
      - {alertname: TypewatchJobRunsOut, eval_time: 1m}
      - alertname: TypewatchJobRunsOut
        eval_time: 2m
        exp_alerts:
          - exp_labels: {job_id: j, user: ada, scheduler_id: "81234", resource: communicators, severity: critical}
            exp_annotations:
              summary: Job j of ada (batch job 81234) runs out of communicators
              description: >-
                ocean on n2 uses 25% of the limit, and has about 9m 30s left.
                The line to fix is halo.c:7, which makes windows with MPI_Win_create.
      - eval_time: 6m
        alertname: TypewatchJobRunsOut
        exp_alerts:
          - exp_labels: {job_id: j, user: ada, scheduler_id: "81234", resource: communicators, severity: critical}
            exp_annotations:
              summary: Job j of ada (batch job 81234) runs out of communicators
              description: >-
                ocean on n1 has reached the limit.
                The line to fix is solve.py:9, which makes communicators with MPI_Comm_dup via dolfinx.

  - name: a limit that is nearly full pages without a forecast or a line, until the daemon says otherwise
    interval: 1m
    input_series:
      - {series: 'typewatch_job_info{instance="n1", job_id="j", user="ada", job_name="ocean"}', values: 1x9}
      - {series: 'typewatch_job_info{instance="n2.example.org:24897", job_id="j", user="ada", job_name="ocean", node="n2"}', values: 1x9}
      - {series: 'typewatch_job_limit{instance="n1", job_id="j", resource="files"}', values: 100x9}
      - {series: 'typewatch_job_limit_used{instance="n1", job_id="j", resource="files"}', values: 91x9}
      - {series: 'typewatch_job_limit_level{instance="n1", job_id="j", resource="files"}', values: 2x3 0x5}
      - {series: 'typewatch_job_limit{instance="n2.example.org:24897", job_id="j", resource="files", node="n2"}', values: 100x9}
      - {series: 'typewatch_job_limit_used{instance="n2.example.org:24897", job_id="j", resource="files", node="n2"}', values: 95x9}
      - {series: 'typewatch_job_limit_level{instance="n2.example.org:24897", job_id="j", resource="files", node="n2"}', values: 2x3 0x5}
      # Another user's job of the same id.
      - {series: 'typewatch_job_info{instance="n3", job_id="j", user="bob", job_name="ice"}', values: 1x9}
      - {series: 'typewatch_job_limit{instance="n3", job_id="j", resource="files"}', values: 100x9}
      - {series: 'typewatch_job_limit_used{instance="n3", job_id="j", resource="files"}', values: 99x9}
      - {series: 'typewatch_job_limit_level{instance="n3", job_id="j", resource="files"}', values: 2x3 0x5}
    alert_rule_test:
      - eval_time: 2m
        alertname: TypewatchJobRunsOut
        exp_alerts:
          - exp_labels: {job_id: j, user: ada, resource: files, severity: critical}
            exp_annotations:
              summary: Job j of ada runs out of files
              description: >-
                ocean on n2 uses 95% of the limit.
          - exp_labels: {job_id: j, user: bob, resource: files, severity: critical}
            exp_annotations:
              summary: Job j of bob runs out of files
              description: ice on n3 uses 99% of the limit.
      - {alertname: TypewatchJobRunsOut, eval_time: 4m}

  - name: nothing pages unless a daemon calls it critical, however little time or room is left
    interval: 1m
    input_series:
      # A set-up burst.
      - {series: 'typewatch_job_info{instance="n1", job_id="burst", user="ada"}', values: 1x9}
      - {series: 'typewatch_job_limit_level{instance="n1", job_id="burst", resource="communicators"}', values: 1x9}
      - {series: 'typewatch_job_seconds_left{instance="n1", job_id="burst", resource="communicators"}', values: 400x9}
      # A leak whose job the scheduler will end first.
      - {series: 'typewatch_job_info{instance="n1", job_id="short", user="ada"}', values: 1x9}
      - {series: 'typewatch_job_limit_level{instance="n1", job_id="short", resource="communicators"}', values: 1x9}
      - {series: 'typewatch_job_seconds_left{instance="n1", job_id="short", resource="communicators"}', values: 900-60x9}
      - {series: 'typewatch_handles_live{instance="n1", job_id="short", handle="communicator"}', values: 1000+60x9}
      - {series: 'typewatch_handles_alert_firing{instance="n1", job_id="short", handle="communicator", rule="communicator leak"}', values: 1x9}
      # Memory that handles do not explain.
      - {series: 'typewatch_job_info{instance="n1", job_id="fat", user="ada"}', values: 1x9}
      - {series: 'typewatch_job_running{instance="n1", job_id="fat"}', values: 1x9}
      - {series: 'typewatch_job_limit_level{instance="n1", job_id="fat", resource="memory"}', values: 0x9}
      - {series: 'typewatch_job_seconds_left{instance="n1", job_id="fat", resource="memory"}', values: 60x9}
      - {series: 'typewatch_job_limit{instance="n1", job_id="fat", resource="memory"}', values: 1000x9}
      - {series: 'typewatch_job_limit_used{instance="n1", job_id="fat", resource="memory"}', values: 980x9}
    promql_expr_test:
      - expr: count by (job_id, severity) (ALERTS)
        eval_time: 9m
        exp_samples: [{labels: '{job_id="short", severity="warning"}', value: 1}]

  - name: each trouble of a daemon names its node, and old troubles are forgotten
    interval: 1m
    input_series:
      - {series: 'up{job="typewatch", node="n1"}', values: 1 0x15 1x15}
      - {series: 'up{job="other", node="n2"}', values: 0x30}
      - {series: 'typewatch_store_failures_total{node="n2"}', values: 0 0 3x30}
      - {series: 'typewatch_reload_failures_total{node="n3"}', values: 0 0 1x30}
      - {series: 'typewatch_connections_dropped_total{node="n4"}', values: 0 0 1x30}
      - {series: 'typewatch_jobs_omitted{node="n4"}', values: 0x24 2x5}
    alert_rule_test:
      - {alertname: TypewatchDaemonDown, eval_time: 9m}
      - alertname: TypewatchDaemonDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {job: typewatch, node: n1, severity: warning}
            exp_annotations:
              summary: The typewatch daemon on n1 cannot be scraped
              description: Its jobs run on, but their sums lack this node. Check it and the token.
      - alertname: TypewatchCannotStore
        eval_time: 3m
        exp_alerts:
          - exp_labels: {node: n2, severity: warning}
            exp_annotations:
              summary: The typewatch daemon on n2 cannot write reports
              description: Its log names the file and the cause.
      - alertname: TypewatchReloadFailed
        eval_time: 3m
        exp_alerts:
          - exp_labels: {node: n3, severity: warning}
            exp_annotations:
              summary: The typewatch daemon on n3 refused its new configuration
              description: It keeps the old one, and would not start again. Its log names the line.
      - alertname: TypewatchMissesJobs
        eval_time: 3m
        exp_alerts: &misses
          - exp_labels: {node: n4, severity: info}
            exp_annotations:
              summary: The typewatch daemon on n4 leaves out ranks or jobs
              description: A limit was reached, or a rank's library is of an unknown version.
      - {alertname: TypewatchDaemonDown, eval_time: 20m}
      - {alertname: TypewatchCannotStore, eval_time: 20m}
      - {alertname: TypewatchReloadFailed, eval_time: 20m}
      - {alertname: TypewatchMissesJobs, eval_time: 20m}
      - {alertname: TypewatchMissesJobs, eval_time: 26m, exp_alerts: *misses}
