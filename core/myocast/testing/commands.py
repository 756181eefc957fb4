"""The suite of a command. Each check is named after the property that it tests."""

import inspect
import keyword
import pkgutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import chdir
from typing import Any

import typer
from typer.testing import CliRunner

from myocast.components import registry
from myocast.errors import InputError
from myocast.hookspec import Command

USAGE_ERROR = 2  # the exit status


def command(
    component: Command, arguments: Sequence[str] | None = None, bad_arguments: Sequence[str] | None = None
) -> list[Callable[[], None]]:
    """The command line runs in an empty folder, so give input files by their absolute paths."""

    def invoke(words: Sequence[str]) -> Any:
        app = typer.Typer(add_completion=False)
        app.command()(_loaded(component.cli))
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            try:
                return CliRunner().invoke(app, list(map(str, words)))
            except Exception as error:
                raise AssertionError(f"Typer cannot make a command of {component.cli}: {error}") from error

    def has_a_usable_name() -> None:
        in_python = component.name.replace("-", "_")
        assert in_python.isidentifier() and not keyword.iskeyword(in_python), f"myocast.{in_python} is not valid Python"
        assert not registry.is_reserved(component.name), f"myocast itself uses the name {component.name!r}"

    def has_a_summary() -> None:
        assert component.summary.strip(), "`myocast --help` and `myocast plugins` show it"

    def has_a_documented_function() -> None:
        assert inspect.getdoc(_loaded(component.function)), f"{component.function} has no docstring"

    def has_types_for_editors() -> None:
        signature = inspect.signature(_loaded(component.function))
        bare = [name for name, parameter in signature.parameters.items() if parameter.annotation is parameter.empty]
        assert not bare, f"annotate {', '.join(bare)}"
        assert signature.return_annotation is not signature.empty, "annotate what it returns"

    def shows_its_help() -> None:
        result = invoke(["--help"])
        assert result.exit_code == 0, result.exception

    def runs_with_good_arguments() -> None:
        result = invoke(arguments or ())
        assert result.exit_code == 0, f"{result.exception!r} {result.output}"

    def refuses_bad_arguments_without_a_traceback() -> None:
        result = invoke(bad_arguments or ())
        refused = isinstance(result.exception, InputError | OSError) or result.exit_code == USAGE_ERROR
        assert refused, f"expected an InputError, but got {result.exception!r}"

    suite = [has_a_usable_name, has_a_summary, has_a_documented_function, has_types_for_editors]
    if component.cli:
        suite.append(shows_its_help)
    if arguments is not None:
        suite.append(runs_with_good_arguments)
    if bad_arguments is not None:
        suite.append(refuses_bad_arguments_without_a_traceback)
    return suite


def _loaded(reference: str | None) -> Callable[..., Any]:
    assert isinstance(reference, str), f'expected "module:function", but found {reference!r}'
    try:
        function = pkgutil.resolve_name(reference)
    except Exception as error:
        raise AssertionError(f"{reference} does not load: {error}") from error
    assert callable(function), f"{reference} is not a function"
    return function
