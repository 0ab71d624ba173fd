"""The two backends, and the choice between them."""
