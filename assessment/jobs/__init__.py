"""Background work: load, call the harmonizer, store. Any job may run twice, and commits once."""
