"""Cross-validation, and the comparison of models on the same folds."""
