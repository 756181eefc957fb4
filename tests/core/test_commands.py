"""The hook for commands, and the core's own side of it."""

import ast
import os
import subprocess
import sys
from pathlib import Path

import pytest

import myocast
import myocast_plugins
from helpers import cli
from myocast.components import registry

GREETER = """
from myocast import Command, hookimpl

def greet():
    print("hello")

@hookimpl
def myocast_commands():
    return [Command({name!r}, "greeter:greet", "greeter:greet", "Says hello")]
"""


def install_greeter(name="greet", first_line=""):
    """As a distribution in the working folder, where `python -m` and `python -c` find it."""
    Path("greeter-1.dist-info").mkdir()
    Path("greeter-1.dist-info/METADATA").write_text("Name: greeter\nVersion: 1\n")
    Path("greeter-1.dist-info/entry_points.txt").write_text("[myocast]\ngreeter = greeter\n")
    Path("greeter.py").write_text(first_line + GREETER.format(name=name))


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    return done.stdout + done.stderr


@pytest.mark.parametrize("first", ["myocast", "greeter"])
def test_a_pack_may_import_a_command_while_it_is_loaded(first):
    install_greeter(first_line="from myocast import simulate")
    assert python(f"import {first}, myocast; myocast.greet()") == "hello\n"


def test_a_clash_of_commands_is_an_error_that_the_package_resolves():
    install_greeter("simulate")
    assert "'greeter:simulate'" in cli("simulate", status=2).stderr
    assert "'greeter:simulate'" in python("import myocast; myocast.simulate")
    assert "each have a command named 'simulate'" in cli("plugins").stderr
    assert cli("greeter:simulate").stdout == "hello\n"
    assert "--preset" in cli("myocast:simulate", "--help").stdout


@pytest.mark.parametrize("name", ["report", "load", "tables", "_private"])
def test_a_command_cannot_take_a_name_of_the_cores(name):
    install_greeter(name)
    assert f"its command {name!r} has a name that myocast itself uses" in cli("plugins").stderr


def test_only_the_invoked_command_is_imported():
    install_greeter()
    Path("greeter.py").write_text(GREETER.format(name="greet").replace("greeter:greet", "absent:greet"))
    assert "Says hello" in cli("--help").stdout
    assert "the command 'greet' of greeter does not load" in cli("greet", status=2).stderr
    imported = cli("calibrate", "--help", env=os.environ | {"PYTHONVERBOSE": "1"}).stderr
    assert "myocast_plugins.calibration.cli" in imported
    assert "myocast_plugins.cohorts.cli" not in imported


def test_a_function_without_a_command_line_says_so():
    assert "traces" not in cli("--help").stdout
    assert "In Python, call myocast.traces" in cli("traces", status=2).stderr


def test_the_modules_names_are_listed_and_an_unknown_one_is_an_attribute_error():
    assert {"calibrate", "train", "plot", "load", "report", "InputError"} <= set(dir(myocast))
    assert python("from myocast import *; print(train.__name__, load.__name__)") == "train load\n"
    assert not hasattr(myocast, "nonesuch")


def test_editors_see_each_function_where_it_is():
    stubs = Path(myocast.__file__).with_suffix(".pyi"), Path(myocast_plugins.__file__).with_name("functions.pyi")
    imports = [node for stub in stubs for node in ast.parse(stub.read_text()).body if isinstance(node, ast.ImportFrom)]
    seen = {alias.asname: f"{node.module}:{alias.name}" for node in imports for alias in node.names if alias.asname}
    commands = [entry for entry in registry.installed().of_kind("command") if entry.package == "myocast"]
    assert seen == registry.OWN_NAMES | {entry.name: entry.target for entry in commands}
