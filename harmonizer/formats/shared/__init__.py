"""What several formats share: tags on tokens, cells of tables, and the parsers of JSON and XML."""
