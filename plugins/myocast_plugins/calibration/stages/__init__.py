"""`calibrate`: a study's stages, and the bench and run folder that they work with."""
