"""The jobs that load a corpus and write its downloads."""
