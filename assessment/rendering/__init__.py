"""Leaderboards, reports, documents and charts, laid out for pages and files."""
