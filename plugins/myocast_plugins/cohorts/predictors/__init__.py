"""Predictors: estimators with their search spaces and their files."""
