"""A round played through for show: a folder of real runs, or a made-up corpus with simulated teams."""
