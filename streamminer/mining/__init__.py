"""From a query on a live window to a snapshot."""
