"""The model.json of format 1, from before tasks were components."""

from typing import Any

#: The names of a model's files, of which the summary listed only the folder.
FILES = r"(model|blend)\.json|estimator\.skops|lightgbm\.txt|\w+\.cbm"


def upgraded(description: dict[str, Any], study: dict[str, Any]) -> dict[str, Any]:
    """The same model in today's layout, in which each target holds the study's threshold rule and horizon."""
    rule = study["evaluation"]["threshold"]
    codings = [coding | {"target": _target(coding["target"], study)} for coding in description["codings"]]
    return description | {"codings": codings, "plans": [_plan(plan, rule) for plan in description["plans"]]}


def _target(target: dict[str, Any], study: dict[str, Any]) -> dict[str, Any]:
    added = {"threshold_rule": study["evaluation"]["threshold"]}
    if study.get("progression"):
        added |= {"follows": target["name"], "horizon": study["progression"]["horizon"]}
    return {key: value for key, value in target.items() if key != "task"} | added


def _plan(plan: dict[str, Any], threshold_rule: str) -> dict[str, Any]:
    calibration = {}
    if plan["reach"] is not None:
        calibration = {"half_width": plan["reach"]}
    elif plan["thresholds"]:
        calibration = {"threshold": plan["thresholds"][threshold_rule], "thresholds": plan["thresholds"]}
    return {"params": plan["params"], "augmenters": plan["augmenters"], "calibration": calibration}
