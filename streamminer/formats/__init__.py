"""Bytes and tables to batches, and snapshots to bytes."""
