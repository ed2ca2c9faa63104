"""What several formats share: tags on tokens, cells of tables, and shapes of JSON."""
