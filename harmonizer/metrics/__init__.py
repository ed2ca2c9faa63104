"""The built-in metrics, a module each. Private: find them in `harmonizer.plugins.METRICS`."""
