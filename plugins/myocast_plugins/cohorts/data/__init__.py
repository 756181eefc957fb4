"""From a study's tables to rows of features and their targets."""
