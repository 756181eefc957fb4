"""All that is learnt from a training fold."""
