# Each series is one job over all its nodes. Two users may choose the same job id, so `user` is
# part of a job's identity. Its name is not: the nodes of one job may run different programs.
# Counts that have no `handle` label are of datatypes.
groups:
  - name: typewatch-jobs
    rules:
      - record: job_id:typewatch_datatypes_live:sum
        expr: >
          sum by (job_id, user, scheduler_id) (typewatch_datatypes_live
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id:typewatch_datatypes_peak:max
        expr: >
          max by (job_id, user, scheduler_id) (typewatch_datatypes_peak
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id:typewatch_datatypes_growth_per_second:sum
        expr: >
          sum by (job_id, user, scheduler_id) (typewatch_datatypes_growth_per_second
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id:typewatch_datatypes_created:rate5m
        expr: >
          sum by (job_id, user, scheduler_id) (rate(typewatch_datatypes_created_total[5m])
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id:typewatch_datatypes_freed:rate5m
        expr: >
          sum by (job_id, user, scheduler_id) (rate(typewatch_datatypes_freed_total[5m])
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id:typewatch_findings:sum
        expr: >
          sum by (job_id, user, scheduler_id) (typewatch_findings_total
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id:typewatch_job_ranks:sum
        expr: >
          sum by (job_id, user, scheduler_id) (typewatch_job_ranks
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id:typewatch_job_resident_memory_bytes:sum
        expr: >
          sum by (job_id, user, scheduler_id) (typewatch_job_resident_memory_bytes
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      # 1 while the job runs on any node.
      - record: job_id:typewatch_job_running:max
        expr: >
          max by (job_id, user, scheduler_id) (typewatch_job_running
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      # 1 if the counts are exact on every node that is scraped.
      - record: job_id:typewatch_job_complete:min
        expr: >
          min by (job_id, user, scheduler_id) (typewatch_job_complete
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      # On how many nodes a rule fires.
      - record: job_id:typewatch_alert_firing:sum
        expr: >
          sum by (job_id, user, scheduler_id, rule) (typewatch_alert_firing
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      # A node that does not have a site among its top ones counts it under "other".
      - record: job_id_site:typewatch_site_datatypes_live:sum
        expr: >
          sum by (job_id, user, scheduler_id, site_id, call, location) (
            typewatch_site_datatypes_live
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)

  - name: typewatch-handles
    rules:
      - record: job_id_handle:typewatch_handles_live:sum
        expr: >
          sum by (job_id, user, scheduler_id, handle) (
            typewatch_handles_live
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id_handle:typewatch_handles_estimated_bytes:sum
        expr: >
          sum by (job_id, user, scheduler_id, handle) (
            typewatch_handles_estimated_bytes
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id_handle:typewatch_handles_peak:max
        expr: >
          max by (job_id, user, scheduler_id, handle) (
            typewatch_handles_peak
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id_handle:typewatch_handles_growth_per_second:sum
        expr: >
          sum by (job_id, user, scheduler_id, handle) (
            typewatch_handles_growth_per_second
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id_handle:typewatch_handles_created:rate5m
        expr: >
          sum by (job_id, user, scheduler_id, handle) (
            rate(typewatch_handles_created_total[5m])
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id_handle:typewatch_handles_freed:rate5m
        expr: >
          sum by (job_id, user, scheduler_id, handle) (
            rate(typewatch_handles_freed_total[5m])
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id_handle:typewatch_handles_findings:sum
        expr: >
          sum by (job_id, user, scheduler_id, handle) (
            typewatch_handles_findings_total
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id_handle:typewatch_handles_complete:min
        expr: >
          min by (job_id, user, scheduler_id, handle) (
            typewatch_handles_complete
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id_handle:typewatch_handles_alert_firing:sum
        expr: >
          sum by (job_id, user, scheduler_id, handle, rule) (
            typewatch_handles_alert_firing
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id_site:typewatch_site_handles_live:sum
        expr: >
          sum by (job_id, user, scheduler_id, handle, site_id, call, location, via) (
            typewatch_site_handles_live
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id_site:typewatch_site_handles_estimated_bytes:sum
        expr: >
          sum by (job_id, user, scheduler_id, handle, site_id, call, location, via) (
            typewatch_site_handles_estimated_bytes
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      # A limit is for one rank or node, so the nearest stands for the job.
      - record: job_id_resource:typewatch_job_limit_used:max_ratio
        expr: >
          max by (job_id, user, scheduler_id, resource) (
            typewatch_job_limit_used / typewatch_job_limit
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id_resource:typewatch_job_limit_reached:max
        expr: >
          max by (job_id, user, scheduler_id, resource) (
            typewatch_job_limit_reached
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      # 0 for ok, 1 for warning, 2 for critical.
      - record: job_id_resource:typewatch_job_limit_level:max
        expr: >
          max by (job_id, user, scheduler_id, resource) (
            typewatch_job_limit_level
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
      - record: job_id_resource:typewatch_job_seconds_left:min
        expr: >
          min by (job_id, user, scheduler_id, resource) (
            typewatch_job_seconds_left
            * on (instance, job_id) group_left (user, scheduler_id) typewatch_job_info)
