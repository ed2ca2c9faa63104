"""Bytes on disk: opening files and archives within limits, and writing them whole or not at all. Private."""
