"""A user's function, named as "file.py:name" or "module:name", for options declared with `code=True`."""

import hashlib
import pkgutil
import sys
import threading
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

from myocast.errors import InputError, unknown
from myocast.files import read_text

_loading = threading.RLock()


class UserFunction:
    """Nothing runs until `load`. A file's text travels with this object, so a worker needs no copy of it."""

    def __init__(self, target: str | Callable[..., Any]) -> None:
        self.target = target
        self.source = None
        if isinstance(target, str):
            where, _, name = target.rpartition(":")
            if not where or not name:
                raise InputError(f"{target!r} must look like 'model.py:run' or 'package.module:run'")
            if where.endswith(".py"):
                self.source = read_text(where)

    def load(self) -> Callable[..., Any]:
        if not isinstance(self.target, str):
            return self.target
        where, _, name = self.target.rpartition(":")
        try:
            module = pkgutil.resolve_name(f"{where}:") if self.source is None else _run_once(Path(where), self.source)
        except Exception as error:
            raise InputError(f"{where} does not load: {type(error).__name__}: {error}") from error
        functions = {key: value for key, value in vars(module).items() if callable(value)}
        if name not in functions:
            raise unknown(f"function in {where}:", name, functions)
        return functions[name]


def _run_once(path: Path, source: str) -> types.ModuleType:
    name = "myocast_user_" + hashlib.sha256(f"{path}\n{source}".encode()).hexdigest()[:16]
    with _loading:
        if name not in sys.modules:
            module = sys.modules[name] = types.ModuleType(name)
            module.__file__ = str(path)
            sys.path.insert(0, str(path.parent))  # for the modules beside it
            try:
                exec(compile(source, path, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
            finally:
                sys.path.remove(str(path.parent))
        return sys.modules[name]
