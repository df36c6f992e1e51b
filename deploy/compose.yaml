# Kafka, the simulated shop and a miner. The dashboard is at http://localhost:8080.
#   export STREAMMINER_HTTP_TOKEN=$(openssl rand -hex 16)
#   docker compose -f deploy/compose.yaml up --build
services:
  kafka:
    image: apache/kafka:4.3.2
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 10s
      timeout: 10s
      retries: 12
    restart: unless-stopped

  shop:
    <<: &streamminer
      image: streamminer:0.1.0
      init: true
      read_only: true
      tmpfs: [/tmp]
      cap_drop: [ALL]
      security_opt: ["no-new-privileges:true"]
      restart: unless-stopped
      depends_on:
        kafka:
          condition: service_healthy
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command:
      - sh
      - -c
      - >-
        python -m streamminer.simulator --rate 50 --stores 6
        | streamminer replay - --to kafka://kafka:9092/sales --partitions 6

  miner:
    <<: *streamminer
    command: [streamminer, run, --config, /etc/streamminer/streamminer.toml]
    environment:
      STREAMMINER_HTTP_TOKEN: ${STREAMMINER_HTTP_TOKEN:?choose a secret for the dashboard}
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - ./streamminer.toml:/etc/streamminer/streamminer.toml:ro
      - miner:/var/lib/streamminer
    healthcheck:
      test: [CMD, streamminer, status, --url, "http://127.0.0.1:8080"]
      interval: 30s
      start_period: 60s

volumes:
  kafka:
  miner:
