rule_files: [alerts.yml]
scrape_configs:
  - job_name: streamminer
    scrape_interval: 15s
    authorization:
      # Holds the value of STREAMMINER_HTTP_TOKEN.
      credentials_file: streamminer-token
    static_configs:
      - targets: ["miner:8080"]
