"""What a round is made of: its challenge, settings, corpus and lists of concepts."""
