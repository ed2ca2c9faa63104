"""What a method is, and what several of them use."""
