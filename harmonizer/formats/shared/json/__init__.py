"""What the formats that are JSON share."""
