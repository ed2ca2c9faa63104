"""Finding a file's documents in the corpus, and its mentions in their text."""
