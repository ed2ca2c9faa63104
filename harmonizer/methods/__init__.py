"""The ways to harmonise runs. Private: use `harmonize` and the method classes from `harmonizer`."""
