"""Why a model is in a comparison: the values of `role` in scores.csv, and the names of the usual baselines."""

STUDY, RIVAL, OTHER_TASK, ABLATION = "study", "rival", "other task", "ablation"
BASELINE, THRESHOLD_RULE = "baseline", "threshold rule"
#: The roles that the main table of scores lists.
MAIN_ROLES = (STUDY, RIVAL, OTHER_TASK, BASELINE)
UNAUGMENTED, NO_CHANGE, COHORT_MEAN = "no augmentation", "no change", "cohort mean"
