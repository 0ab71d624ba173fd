"""Small helpers that know nothing of text."""
