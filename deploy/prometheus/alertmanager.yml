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
    # For Slack or Mattermost.
    slack_configs:
      - api_url: https://chat.example.org/hooks/typewatch
        # The default title and fallback would show users' labels as they are.
        title: &title '{{ .CommonLabels.alertname }}'
        fallback: *title
        # Users choose the names in these lines. So, as in typewatch's own webhook, words that
        # Markdown would change go in code spans, and nothing is left that could mention anyone.
        text: |-
          {{ range $index, $_ := .Alerts.Firing }}{{ if lt $index 10 -}}
          {{ printf "%s. %s" .Annotations.summary .Annotations.description
            | reReplaceAll "\\s+" " "
            | reReplaceAll "`" "'"
            | reReplaceAll "[^ &<>]*([][*~\\\\|$#]|\\b_|_\\b|__|:[^ &<>0-9]|:[^ &<>]*:)[^ &<>]*" "`$0`"
            | reReplaceAll "&" "&amp;"
            | reReplaceAll "<" "&lt;"
            | reReplaceAll ">" "&gt;"
            | reReplaceAll "@" "@\u200b" }}
          {{ end }}{{ end -}}
          {{ if gt (len .Alerts.Firing) 10 }}{{ len .Alerts.Firing }} in all.{{ end }}
  - name: pager
    # Alertmanager's own JSON, which is for a program and not for a chat.
    webhook_configs:
      - url: https://pager.example.org/hooks/typewatch
