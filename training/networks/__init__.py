"""Trains the three nethreerks with PyTorch, and writes them in integers."""
