"""Where transactions come from and where snapshots go: Kafka, files and standard streams."""
