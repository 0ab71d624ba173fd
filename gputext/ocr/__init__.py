"""Handing the lines that were found to a recogniser that already exists."""
