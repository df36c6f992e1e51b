"""Seeded, made-up streams: a shop's receipts and a web shop's clicks."""
