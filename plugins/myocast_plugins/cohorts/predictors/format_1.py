"""The skops files of built-in models of format 1, read as plain data so that no version of scikit-learn is needed."""

import io
import json
import zipfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

FILE = "estimator.skops"


def attributes(path: Path) -> Any:
    """The estimator as nested namespaces."""
    with zipfile.ZipFile(path) as archive:

        def read(node: dict[str, Any]) -> Any:
            match node["__loader__"]:
                case "JsonNode":
                    return json.loads(node["content"])
                case "NdArrayNode":
                    return np.load(io.BytesIO(archive.read(node["file"])), allow_pickle=False)
                case "ListNode" | "TupleNode":
                    return list(map(read, node["content"]))
                case "DictNode":
                    return {key: read(value) for key, value in node["content"].items()}
                case "ObjectNode" if "content" in node:
                    return SimpleNamespace(**read(node["content"]))
                case "TreeNode":
                    return _tree(read(node["content"]))
            return None  # such as a random generator, which predicting does not need

        return read(json.loads(archive.read("schema.json")))


def _tree(state: dict[str, Any]) -> SimpleNamespace:
    nodes = state["nodes"]
    return SimpleNamespace(
        children_left=nodes["left_child"],
        children_right=nodes["right_child"],
        feature=nodes["feature"],
        threshold=nodes["threshold"],
        value=state["values"],
    )


def svm_parts(saved: Any) -> tuple[Any, ...]:
    """The arguments of `exporting.kernel_machine`."""
    if not hasattr(saved, "calibrated_classifiers_"):
        return saved, float(vars(saved)["_gamma"])
    calibrated = saved.calibrated_classifiers_[0]
    svm = vars(calibrated.estimator)
    sigmoids = -np.array([[sigmoid.a_, sigmoid.b_] for sigmoid in calibrated.calibrators]).T
    return calibrated.estimator, float(svm["_gamma"]), svm["_n_support"], sigmoids
