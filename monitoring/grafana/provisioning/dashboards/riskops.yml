apiVersion: 1
providers:
  - name: riskops
    type: file
    options:
      path: /etc/grafana/dashboards
