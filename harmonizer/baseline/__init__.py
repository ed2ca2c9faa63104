"""A tagger that learns from annotations alone, for a round that has no system yet."""
