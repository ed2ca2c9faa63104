"""What a round is made of: its corpus, seed runs and lists of concepts, and how its files are read."""
