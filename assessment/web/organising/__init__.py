"""The organisers' pages. `urls.py` puts every one of them behind the same check."""
