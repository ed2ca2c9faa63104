"""What the features' pages and API routes share."""
