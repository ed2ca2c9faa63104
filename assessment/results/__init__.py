"""Scores: reports, leaderboards, their exports and a round's archive."""
