"""From data to a symmetric matrix and a signal."""
