"""Writes api.md from the code: python docs/make_api.py"""

import ast
import importlib
import inspect
from pathlib import Path

import myocast
from myocast.components import registry

MODULES = (
    *("hookspec", "contracts", "options", "errors", "names", "tables", "files", "components", "execution", "runs"),
    *("reporting", "cli", "testing"),
)
INTRODUCTION = """# API for plugin authors

A pack may import these names from the core, and the built-in packs import no others. Import a name from the module in
its heading, never from a file inside that. [Write a plugin](plugins.md) is the tutorial.

Written by `docs/make_api.py`."""


def definition(module, name):
    """The statement that defines `name`, and the lines of its file. Imports are followed."""
    source = inspect.getsource(importlib.import_module(module))
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom) and name in [alias.name for alias in node.names]:
            return definition(node.module, name)
        if name in defined_names(node):
            return node, source.splitlines()
    raise LookupError(f"{module} does not define {name}")


def defined_names(node):
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    targets = node.targets if isinstance(node, ast.Assign) else [node.target] if isinstance(node, ast.AnnAssign) else []
    return [part.id for target in targets for part in ast.walk(target) if isinstance(part, ast.Name)]


def outline(node, lines):
    """A definition's lines, without the bodies of functions and without private members."""
    start = min(part.lineno for part in [node, *getattr(node, "decorator_list", ())]) - 1
    while lines[start - 1].lstrip().startswith("#:"):
        start -= 1
    if not isinstance(node, ast.FunctionDef | ast.ClassDef) or node.lineno == node.end_lineno:
        return lines[start : node.end_lineno]
    first = node.body[0]
    if ast.get_docstring(node):
        head, members = lines[start : first.end_lineno], node.body[1:]
    else:
        end = min(part.lineno for part in [first, *getattr(first, "decorator_list", ())]) - 1
        head, members = [*lines[start:end], " " * first.col_offset + "..."], node.body
    for member in members if isinstance(node, ast.ClassDef) else ():
        if any(not name.startswith("_") for name in defined_names(member)):
            head += ["", *outline(member, lines)] if isinstance(member, ast.FunctionDef) else outline(member, lines)
    return head


def public_names():
    """For each public module, each name's place as (module, name)."""
    commands = [entry for entry in registry.installed().of_kind("command") if entry.package == "myocast"]
    own = registry.OWN_NAMES | {entry.name: entry.target for entry in commands}
    found = {"myocast": [tuple(own[name].split(":")) for name in myocast.__all__ if name in own]}
    for module in (f"myocast.{name}" for name in MODULES):
        found[module] = [(module, name) for name in importlib.import_module(module).__all__]
    hooks = [("myocast.hookspec", f"myocast_{kind}s") for kind in registry.KINDS]
    found["myocast.hookspec"] = [place for place in found["myocast.hookspec"] if place not in found["myocast"]] + hooks
    return found


def api():
    parts = [INTRODUCTION]
    for module, places in public_names().items():
        outlines = dict.fromkeys("\n".join(outline(*definition(*place))) for place in places)
        summary = inspect.getdoc(importlib.import_module(module)).partition("\n\n")[0]
        parts += [f"## {module}", summary, "```pyi\n" + "\n\n".join(outlines) + "\n```"]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(api(), encoding="utf-8")
