"""What a format is, and what it takes and gives. Ingest and export know formats only through this."""
