"""Comparing methods, screening runs, and the other analyses that an organiser asks for."""
