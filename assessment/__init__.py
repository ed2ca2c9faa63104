"""The Django app. Its public surface is the REST API; nothing here is a public Python API."""
