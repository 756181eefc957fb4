"""`explain` for a study: which parameters matter."""
