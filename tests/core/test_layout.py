"""The core stays apart from its packs. import-linter checks the modules that are imported, and these tests the rest."""

import ast
import importlib
import re
from pathlib import Path

import myocast
import myocast_plugins

CORE, PACKS = Path(myocast.__file__).parent, Path(myocast_plugins.__file__).parent
HEARTS = r"heart|cardiac|ventric|triseg|LVEDV|\bras\b|MONARCH|preset|\btwins?\b|windkessel"
CLINICAL = r"patient|cohort|clinic|diagnosis"
METHODS = r"lightgbm|catboost|gpytorch|SALib|optuna|sobol|\bshap\b|\bsmc\b|history.matching|rrelieff"


def test_the_core_names_no_heart_no_clinical_notion_and_no_method():
    found = [
        f"{path.relative_to(CORE)}: {line.strip()}"
        for path in CORE.rglob("*")
        if path.suffix in (".py", ".pyi", ".html")
        for line in path.read_text().splitlines()
        if re.search(f"{HEARTS}|{CLINICAL}|{METHODS}", line, re.IGNORECASE)
    ]
    assert found == []


def names_from_the_core(path):
    """Each (module, name) that a file takes by `from myocast.X import name`, or as `X.name`."""
    nodes = list(ast.walk(ast.parse(path.read_text())))
    imports = [(node.module, alias) for node in nodes if isinstance(node, ast.ImportFrom) for alias in node.names]
    modules = {
        alias.asname or alias.name: f"myocast.{alias.name}"
        for module, alias in imports
        if module == "myocast" and alias.name not in myocast.__all__
    }
    yield from ((module, alias.name) for module, alias in imports if module.startswith("myocast."))
    for node in nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in modules:
            module = modules[node.value.id]
            if hasattr(importlib.import_module(module), node.attr):  # or else it is a variable of the same name
                yield module, node.attr


def test_the_built_in_packs_use_only_declared_names():
    used = {pair for path in PACKS.rglob("*.py") for pair in names_from_the_core(path)}
    assert ("myocast.runs", "writing") in used
    assert [(module, name) for module, name in used if name not in importlib.import_module(module).__all__] == []
