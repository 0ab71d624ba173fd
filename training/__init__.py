"""What the shipped tables are fitted on, and how. It is not part of the wheel."""
