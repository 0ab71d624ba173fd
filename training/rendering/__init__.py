"""Seeded images from real renderers, with the truth that `training.drawing` gives its own."""
