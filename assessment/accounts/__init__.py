"""People, teams, signing in and tokens."""
