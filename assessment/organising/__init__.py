"""Running a round: creating it, opening and closing it, and the dashboard that says what comes next."""
