"""Teams' runs: uploads, quotas, validation, and which runs count."""
