"""The jobs that check hand-outs and mail announcements."""
