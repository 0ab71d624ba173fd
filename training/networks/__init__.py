"""Trains the three networks with PyTorch, and writes them in integers."""
