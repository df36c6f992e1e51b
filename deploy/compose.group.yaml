# Adds three miners that share the shop's stores through a consumer group. They keep no state
# folder. The miner of compose.yaml still gives the whole stream's snapshots.
#   docker compose -f deploy/compose.yaml -f deploy/compose.group.yaml up --build
services:
  store-miner:
    image: streamminer:0.1.0
    command: >-
      streamminer run kafka://kafka:9092/sales --group store-miners --key-by key
      --window 10m --every 1m --top 50 --to kafka://kafka:9092/store-snapshots
      --http 0.0.0.0:8080 --log-format json
    environment:
      STREAMMINER_HTTP_TOKEN: ${STREAMMINER_HTTP_TOKEN:?choose a secret for the dashboard}
    deploy:
      replicas: 3
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    depends_on: [shop]
