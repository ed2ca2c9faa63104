"""The built-in formats, a module or package each. Private: find them in `harmonizer.plugins.FORMATS`."""
