"""The built-in metrics. Private: find them in `harmonizer.plugins.METRICS`."""
