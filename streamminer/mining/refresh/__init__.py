"""Answers a repeated query from what has changed. docs/refresh.md shows that it is exact."""
