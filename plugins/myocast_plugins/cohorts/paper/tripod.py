"""Which items of the TRIPOD+AI checklist a run answers. The topics are short labels, not the checklist's wording."""

from collections.abc import Collection

import pandas as pd

YES, PARTLY, NO, NOT_APPLICABLE = "yes", "partly", "no", "not applicable"
METHODS, PATIENTS = "paper/methods.txt", "paper/patients.csv"
#: Each item's number and topic, how far a run answers it, where, and what kind of run it must be to do so.
ITEMS = [
    ("1-4", "Title, abstract, background and objectives", NO, "", ""),
    ("5", "Sources and dates of the data", NO, "", ""),
    ("6", "Setting, eligibility and treatments", NO, "", ""),
    ("7", "Data preparation", PARTLY, METHODS, ""),
    ("8a", "The outcome and its time horizon", PARTLY, METHODS, ""),
    ("8b-c", "Who assessed the outcome, and blinding", NO, "", ""),
    ("9a", "Choice of predictors", PARTLY, METHODS, "training"),
    ("9b-c", "How, when and by whom predictors were measured", NO, "", ""),
    ("10", "Why the sample size suffices", NO, "", ""),
    ("11", "Missing data", YES, f"{METHODS}, {PATIENTS}", ""),
    ("12a", "How the data were used and partitioned", YES, METHODS, ""),
    ("12b", "How predictors were handled", PARTLY, f"{METHODS}, summary.json", "training"),
    ("12c", "Model type, tuning and internal validation", YES, f"{METHODS}, summary.json", "training"),
    ("12d", "Heterogeneity across clusters", PARTLY, METHODS, "subgroups"),
    ("12e", "Measures and plots of performance", YES, f"{METHODS}, report.html", ""),
    ("12f", "Method of model updating", YES, METHODS, "recalibration"),
    ("12g", "How predictions were calculated for evaluation", YES, METHODS, "validation"),
    ("13", "Class imbalance", PARTLY, f"{METHODS}: no class is resampled", "training"),
    ("14", "Fairness", PARTLY, "subgroups.csv", "subgroups"),
    ("15", "The model's output and thresholds", YES, f"{METHODS}, report.html", ""),
    ("16", "Differences between development and evaluation data", PARTLY, "differences.csv", "validation"),
    ("17-19", "Ethics, open science, and patient and public involvement", NO, "", ""),
    ("20a", "Flow of participants", PARTLY, "summary.json", ""),
    ("20b", "Characteristics of participants", YES, PATIENTS, ""),
    ("20c", "Comparison with the development data", YES, "differences.csv", "validation"),
    ("21", "Numbers of participants and events", YES, f"{PATIENTS}, predictions.csv", ""),
    ("22", "The full model", YES, "model/", "model"),
    ("23a", "Performance with confidence intervals", YES, "scores.csv", ""),
    ("23b", "Performance across clusters", PARTLY, "subgroups.csv", "subgroups"),
    ("24", "Results of model updating", YES, "scores.csv, model/", "recalibration"),
    ("25-27", "Interpretation, limitations and usability", NO, "", ""),
]


def checklist(features: Collection[str]) -> pd.DataFrame:
    """`features` are those of the run, among "training", "validation", "recalibration", "model" and "subgroups"."""
    rows = []
    for item, topic, answered, where, needs in ITEMS:
        if needs and needs not in features:
            answered, where = (NO, "needs --by") if needs == "subgroups" else (NOT_APPLICABLE, "")
        rows.append((item, topic, answered, where))
    return pd.DataFrame(rows, columns=["item", "topic", "answered", "where"])
