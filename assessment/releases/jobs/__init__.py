"""The jobs that build and correct releases, and write their downloads."""
