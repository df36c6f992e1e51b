"""Which transactions are in, and when a snapshot is due. No I/O and no wall clock."""
