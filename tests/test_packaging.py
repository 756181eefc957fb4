"""What is shipped. `benchmarks/installs.py` also installs it in clean environments, which takes minutes."""

import shutil
import subprocess
import sys
import tarfile
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

from helpers import TESTS

ROOTS = ("core", "plugins", "cython_kernels")


def test_the_sdist_has_every_source_example_and_type_marker():
    left_out = shutil.ignore_patterns(".*", "build", "dist", "demo", "__pycache__", "*.so", "*.egg-info")
    source = shutil.copytree(TESTS.parent, Path("source"), ignore=left_out)
    wanted = {
        path.relative_to(source).as_posix() for root in ROOTS for path in (source / root).rglob("*") if path.is_file()
    }
    build = [sys.executable, "-m", "build", "--sdist", "--no-isolation", "--outdir", "dist", source]
    subprocess.run(build, check=True, capture_output=True)
    with tarfile.open(next(Path("dist").glob("*.tar.gz"))) as archive:
        shipped = {name.partition("/")[2] for name in archive.getnames()}
    assert wanted - shipped == set()
    assert sum(name.endswith("/py.typed") for name in wanted) == len(ROOTS)


def test_the_tested_versions_are_allowed_and_each_library_has_a_lowest_one():
    lines = (TESTS.parent / "constraints.txt").read_text().splitlines()
    tested = dict(line.lower().split("==") for line in lines if "==" in line)
    for requirement in map(
        Requirement, tomllib.loads((TESTS.parent / "pyproject.toml").read_text())["project"]["dependencies"]
    ):
        assert [bound.operator for bound in requirement.specifier] == [">="]
        assert tested[requirement.name.lower()] in requirement.specifier
