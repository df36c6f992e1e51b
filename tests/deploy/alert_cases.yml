# For `promtool test rules`. Each rule must fire for its own instance and for no other.
rule_files: [../../deploy/prometheus/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="streamminer",instance="Down"}', values: 0x60}
      - {series: 'up{job="streamminer",instance="healthy"}', values: 1x60}
      - {series: 'streamminer_ready{instance="NotReady"}', values: 0x60}
      - {series: 'streamminer_ready{instance="healthy"}', values: 1x60}
      - {series: 'streamminer_delayed{instance="Delayed"}', values: 1x60}
      - {series: 'streamminer_delayed{instance="healthy"}', values: 0x60}
      - {series: 'streamminer_lag_messages{instance="LagGrowing"}', values: 20000+1000x60}
      - {series: 'streamminer_lag_messages{instance="healthy"}', values: 900000-1000x60}
      - {series: 'streamminer_triggers_waiting{instance="MiningBehind"}', values: 9x60}
      - {series: 'streamminer_triggers_waiting{instance="healthy"}', values: 1x60}
      - {series: 'streamminer_unpublished_snapshots{instance="NotPublishing"}', values: 4x60}
      - {series: 'streamminer_unpublished_snapshots{instance="healthy"}', values: 0x60}
      - {series: 'streamminer_snapshot_age_seconds{instance="SnapshotStale"}', values: 2000+60x60}
      - {series: 'streamminer_snapshot_age_seconds{instance="healthy"}', values: 60x60}
      - {series: 'streamminer_transactions_total{instance="SnapshotStale"}', values: 0+50x60}
      - {series: 'streamminer_transactions_total{instance="healthy"}', values: 0+50x60}
      - {series: 'streamminer_transactions_total{instance="NoInput"}', values: 7x60}
      - {series: 'streamminer_rejected_total{instance="Rejecting"}', values: 0+1x60}
      - {series: 'streamminer_rejected_total{instance="healthy"}', values: 3x60}
      - {series: 'streamminer_incomplete_snapshots_total{instance="Incomplete"}', values: 0+1x60}
      - {series: 'streamminer_incomplete_snapshots_total{instance="healthy"}', values: 3x60}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="StreamMinerDown",instance="Down"}', value: 1}
          - {labels: '{alertname="StreamMinerNotReady",instance="NotReady"}', value: 1}
          - {labels: '{alertname="StreamMinerDelayed",instance="Delayed"}', value: 1}
          - {labels: '{alertname="StreamMinerLagGrowing",instance="LagGrowing"}', value: 1}
          - {labels: '{alertname="StreamMinerMiningBehind",instance="MiningBehind"}', value: 1}
          - {labels: '{alertname="StreamMinerNotPublishing",instance="NotPublishing"}', value: 1}
          - {labels: '{alertname="StreamMinerSnapshotStale",instance="SnapshotStale"}', value: 1}
          - {labels: '{alertname="StreamMinerNoInput",instance="NoInput"}', value: 1}
          - {labels: '{alertname="StreamMinerRejecting",instance="Rejecting"}', value: 1}
          - {labels: '{alertname="StreamMinerIncomplete",instance="Incomplete"}', value: 1}
