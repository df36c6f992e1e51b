"""Users' files, data frames and messages to batches. Start at `reader` or `messages`."""
