"""What an analysis is, and what several of them use."""
