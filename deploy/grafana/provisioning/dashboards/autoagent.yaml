# Goes in /etc/grafana/provisioning/dashboards.
apiVersion: 1
providers:
  - name: autoagent
    type: file
    allowUiUpdates: false
    options:
      path: /etc/grafana/dashboards/autoagent # the directory that holds autoagent.json
