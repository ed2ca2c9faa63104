"""The pages. They ask `access` what may be seen and `actions` to change anything."""
