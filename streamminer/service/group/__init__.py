"""`run --group`: instances share the partitions of a keyed topic, and keep their state in Kafka."""
