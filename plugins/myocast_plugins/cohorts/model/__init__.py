"""A trained model, as its run folder holds it."""
