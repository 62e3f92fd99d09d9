global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files: [rules.yml]

scrape_configs:
  - job_name: monitor
    static_configs:
      - targets: ["monitor:8001"]
  - job_name: endpoints
    static_configs:
      - targets: ["endpoints:3000"]
