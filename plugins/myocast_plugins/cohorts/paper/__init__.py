"""What a paper needs, as files in the folder `paper` of a training or a validation."""
