"""Who may see and do what, and what a step would do. Each question is answered in one place."""
