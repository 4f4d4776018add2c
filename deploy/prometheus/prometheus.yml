# A whole configuration. To add typewatch to your own, take rule_files and the scrape job.
global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - recording-rules.yml
  - alert-rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  # The alert rules and the dashboard know the daemons by this name.
  - job_name: typewatch
    # The same word as in the daemons' token_file.
    authorization:
      credentials_file: /etc/prometheus/typewatch.token
    # For daemons with tls_cert and tls_key:
    #scheme: https
    #tls_config: {ca_file: /etc/prometheus/typewatch-ca.pem}

    # `typewatch serve --announce DIR` keeps a file there, with its address and a `node` label.
    file_sd_configs:
      - files: ["/shared/prometheus/typewatch/*.json"]
        # Network file systems do not tell of new files.
        refresh_interval: 30s
    # Or, without a shared directory:
    #static_configs: [{targets: ["n1:24897", "n2:24897"]}]
    relabel_configs:
      - source_labels: [node, __address__]
        regex: ";(.*):[0-9]+"
        target_label: node
