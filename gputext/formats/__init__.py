"""From results to files, and back."""
