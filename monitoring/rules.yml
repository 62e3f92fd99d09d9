# riskops judges the statistics itself. These rules pass its alerts on, and watch the watcher.
groups:
  - name: models
    rules:
      - alert: ModelAlert
        expr: riskops_alert{status="open"} > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }}/{{ $labels.version }}: {{ $labels.kind }} alert for {{ $labels.variable }}"
          description: "`riskops alerts {{ $labels.model }}` says what changed and what to do."
      - alert: ModelHasTooLittleData
        expr: riskops_monitor_enough_data == 0
        for: 14d
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.model }} has had too few predictions to check for two weeks."

  - name: services
    rules:
      - alert: ServiceDown
        expr: up{job=~"monitor|endpoints"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus cannot reach the {{ $labels.job }}."
      - alert: MonitorLate
        expr: time() - riskops_monitor_last_check_timestamp_seconds > riskops_monitor_interval_seconds + 3600
        labels: {severity: warning}
        annotations:
          summary: "The check of {{ $labels.model }} is over an hour late."
      - alert: MonitorFailing
        expr: riskops_monitor_failing > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The check of {{ $labels.model }} cannot run. The monitor's log says why."
      - alert: AlertsUndelivered
        expr: riskops_alert_deliveries_pending > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Alerts have waited half an hour for delivery. The monitor's log says why."
      - alert: EndpointProblems
        expr: riskops_serving_problems > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The endpoints report a problem at /health."
      - alert: EndpointErrors
        expr: >
          sum by (model) (rate(riskops_request_seconds_count{status=~"5.."}[10m]))
          / sum by (model) (rate(riskops_request_seconds_count[10m])) > 0.01
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Over 1% of the requests for {{ $labels.model }} fail."
