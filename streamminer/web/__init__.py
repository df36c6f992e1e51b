"""The HTTP API, its metrics and client, the dashboard and the HTML report."""
