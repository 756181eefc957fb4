"""Installs the sdist, its wheel and the git repository, each in a clean venv, and runs Kleaveland there.

Then runs the tests with the lowest and the newest versions that pyproject.toml allows. The newest need a recent Python:
    python benchmarks/installs.py [packages] [lowest] [newest] [--python python3.13]
"""

import argparse
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHIPPED = """
import importlib.resources, myocast, myocast_kernels
for name in "myocast", "myocast_plugins", "myocast_kernels":
    assert (importlib.resources.files(name) / "py.typed").is_file()
for name in myocast.example().name:
    assert any(myocast.example(name).rglob("*.toml"))
assert len(myocast.load("run").draws()) == 256
print(myocast.__file__, myocast_kernels.INSTRUCTION_SET)
"""


def run(*command, cwd):
    subprocess.run(list(map(str, command)), cwd=cwd, check=True)


def packages():
    with tempfile.TemporaryDirectory() as scratch:
        run("git", "clone", "--quiet", ROOT, "clone", cwd=scratch)
        subprocess.run(
            [sys.executable, "-m", "build", "--outdir", "dist", "clone"], cwd=scratch, check=True, capture_output=True
        )
        sources = [*Path(scratch, "dist").iterdir(), f"git+{ROOT.as_uri()}"]
        for source in sources:
            with tempfile.TemporaryDirectory() as folder:
                start, python = time.perf_counter(), Path(folder, "venv/bin/python")
                run(sys.executable, "-m", "venv", "venv", cwd=folder)
                for package in "torch", source:
                    run(python, "-m", "pip", "install", "--quiet", "-c", ROOT / "constraints.txt", package, cwd=folder)
                run(python.with_name("myocast"), "example", "kleaveland", "dogs", cwd=folder)
                run(python.with_name("myocast"), "calibrate", "dogs/study.toml", "--out", "run", cwd=folder)
                run(python, "-c", SHIPPED, cwd=folder)
                print(f"{Path(source).name}: installed and ran in {time.perf_counter() - start:.0f} s", flush=True)


def tested_with(python, constraints):
    with tempfile.TemporaryDirectory() as folder:
        run("git", "clone", "--quiet", ROOT, folder, cwd=ROOT)
        Path(folder, "versions.txt").write_text("\n".join(constraints))
        run(python, "-m", "venv", ".venv", cwd=folder)
        run(".venv/bin/pip", "install", "--quiet", "-c", "versions.txt", "--editable", ".[dev]", cwd=folder)
        run(".venv/bin/pip", "freeze", "--exclude-editable", cwd=folder)
        run(".venv/bin/pytest", "--quiet", "--numprocesses", 2, "--dist", "loadfile", cwd=folder)


def lowest_versions():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    required = [*project["dependencies"], *extras["dask"], *extras["arviz"]]
    return [requirement.replace(">=", "==").replace("[distributed]", "") for requirement in required]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["packages", "lowest", "newest"])
    parser.add_argument("--python", default=sys.executable, help="for the newest versions")
    arguments = parser.parse_args()
    if "packages" in arguments.parts:
        packages()
    if "lowest" in arguments.parts:
        tested_with(sys.executable, lowest_versions())
    if "newest" in arguments.parts:
        tested_with(arguments.python, [])
