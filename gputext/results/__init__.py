"""A result, and all that follows from it."""
