"""What an analysis is, and the parts that several of them use."""
