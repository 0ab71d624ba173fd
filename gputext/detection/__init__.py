"""`detect`, and the way from an input through a method to its result."""
