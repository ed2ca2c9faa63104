"""The built-in methods, a module or package each. Private: find them in `harmonizer.plugins.METHODS`."""
