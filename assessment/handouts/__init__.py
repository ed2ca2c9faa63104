"""What organisers give to teams: files and announcements."""
