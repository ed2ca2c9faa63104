"""Forwards to the new places, until the job handlers import from there."""
