"""Setting a round up: on the pages, from a TOML file or through the API.

The settings themselves are declared in `models/round_settings.py`.
"""
