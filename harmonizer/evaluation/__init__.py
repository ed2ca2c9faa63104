"""Matching and scores. Private: use `score` from `harmonizer`."""
