"""Choosing one concept for each span of a silver standard, after any method has chosen the spans."""
