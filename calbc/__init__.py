"""Wiring: settings, URLs, the Celery app and the `calbc` command. Nothing here is a public Python API."""
