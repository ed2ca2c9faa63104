"""Keeping data: backing it up, restoring it, and checking that it is whole."""
