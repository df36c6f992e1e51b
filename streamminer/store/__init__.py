"""The state folder: the only authority on what has been read and published."""
