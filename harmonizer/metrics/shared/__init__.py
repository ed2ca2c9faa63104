"""What a metric is, and the matching and counting that all of them use."""
