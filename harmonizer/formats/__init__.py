"""Readers and writers. Private: use `read_corpus`, `read` and `write` from `harmonizer`."""
