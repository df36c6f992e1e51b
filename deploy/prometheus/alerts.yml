groups:
  - name: streamminer
    rules:
      - alert: StreamMinerDown
        expr: up{job="streamminer"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The miner does not answer. Its log's last line says why it stopped.
      - alert: StreamMinerNotReady
        expr: streamminer_ready == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The miner has been starting for 15 minutes.
      - alert: StreamMinerDelayed
        expr: streamminer_delayed == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The broker or the disk is holding work up, or a named field is missing. /status names the cause.
      - alert: StreamMinerLagGrowing
        expr: streamminer_lag_messages > 10000 and deriv(streamminer_lag_messages[10m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Messages arrive faster than they are stored.
      - alert: StreamMinerMiningBehind
        expr: streamminer_triggers_waiting > 3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Triggers come faster than they are mined.
      - alert: StreamMinerNotPublishing
        expr: streamminer_unpublished_snapshots > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Snapshots are stored but are not reaching the sink.
      - alert: StreamMinerSnapshotStale
        expr: streamminer_snapshot_age_seconds > 1800 and rate(streamminer_transactions_total[30m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Transactions are arriving, but no snapshot has been made for 30 minutes.
      - alert: StreamMinerNoInput
        expr: rate(streamminer_transactions_total[30m]) == 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: No transaction has arrived for 45 minutes.
      - alert: StreamMinerRejecting
        expr: increase(streamminer_rejected_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Messages were set aside. `streamminer rejects` gives the reasons.
      - alert: StreamMinerIncomplete
        expr: increase(streamminer_incomplete_snapshots_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: A limit cut a search short, so a snapshot states a higher threshold.
