"""Corpora and annotations as Parquet tables, kept under their digests. Private."""
