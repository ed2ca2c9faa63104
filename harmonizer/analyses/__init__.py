"""The built-in analyses, a module each. Private: find them in `harmonizer.plugins.ANALYSES`."""
