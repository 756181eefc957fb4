"""scikit-learn estimators in skops files, which load without running code."""

import sys
import warnings
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

from myocast.errors import InputError


def save_estimator(estimator: Any, path: Path) -> None:
    _skops().dump(estimator, path, compression=zipfile.ZIP_DEFLATED)


def load_estimator(path: Path, trusted_types: Collection[str], trust: bool) -> Any:
    from sklearn.exceptions import InconsistentVersionWarning

    try:
        types = _skops().get_untrusted_types(file=path)
        foreign = [name for name in types if name not in trusted_types]
        if foreign and not trust:
            raise InputError(f"{path} would run code from {', '.join(foreign)}. If you trust it, pass --trust")
        with warnings.catch_warnings(action="error", category=InconsistentVersionWarning):
            return _skops().load(path, trusted=types)
    except InconsistentVersionWarning as other:
        version = other.original_sklearn_version
        raise InputError(f"{path} needs another scikit-learn: pip install scikit-learn=={version}") from None
    except (zipfile.BadZipFile, KeyError) as error:
        raise InputError(f"{path} is damaged: {error}") from None


def _skops() -> Any:
    """Import skops without torch, which it would pull in. That is slow, and two OpenMP runtimes can clash."""
    blocked = sys.modules.setdefault("torch", None) is None  # type: ignore[arg-type]
    try:
        import skops.io
    finally:
        if blocked:
            del sys.modules["torch"]
    return skops.io
