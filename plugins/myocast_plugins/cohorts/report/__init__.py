"""The sections and tables of training reports."""
