"""What a method is, and the parts that several of them use."""
