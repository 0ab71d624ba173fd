"""What both methods share: the geometry of a line, and the way from its ink to boxes in order."""
