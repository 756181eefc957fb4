"""`explain` for a trained model."""
