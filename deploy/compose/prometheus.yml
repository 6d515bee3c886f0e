global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: synthmill
    static_configs:
      - targets: ["api:8000"]
    # The name has an address for each replica.
    dns_sd_configs:
      - { names: [worker], type: A, port: 9640, refresh_interval: 10s }
