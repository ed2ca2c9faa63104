"""Work in steps."""
