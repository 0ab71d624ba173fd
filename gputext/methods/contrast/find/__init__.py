"""Where is the text? From the pyramid to a table of proposed lines."""
