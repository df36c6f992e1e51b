"""The long-running loop: ingest, triggers, publishing, and answers on demand."""
