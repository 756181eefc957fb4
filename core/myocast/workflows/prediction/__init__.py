"""`train`, `predict` and `explain` for cohorts and visit records. See docs/prediction.md."""
