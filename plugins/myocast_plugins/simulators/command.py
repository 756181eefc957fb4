"""The `command` simulator: an outside program, run once for each row."""

import json
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import psutil
from attrs import frozen

from myocast.contracts import OK, Simulator
from myocast.errors import InputError, unknown
from myocast.options import option

PLACEHOLDER = re.compile(r"\{([\w@.]+)\}")


@frozen
class Command(Simulator):
    """Each run gets an empty working folder and the parameters as a JSON object on standard input.

    It answers with a JSON object of outputs, and optionally `status`, on the last line of standard output.
    """

    command: tuple[str, ...] = option(
        help="the program and its arguments, run without a shell; {NAME} is a parameter's value", file=True, code=True
    )
    timeout: float = option(3600, help="seconds after which a run is stopped and counts as failed", low=1e-3, high=1e7)

    def __attrs_post_init__(self) -> None:
        if not self.command:
            raise InputError("command is empty")

    @property
    def threadsafe(self) -> bool:
        return True

    def batch_rows(self, parameters: Sequence[str], outputs: Sequence[str]) -> int:
        return 1

    def simulate(self, table: pd.DataFrame, outputs: Sequence[str]) -> pd.DataFrame:
        if shutil.which(self.command[0]) is None:
            raise InputError(f"the program {self.command[0]!r} is not found, or may not be run")
        rows = [dict(zip(table.columns, values, strict=True)) for values in table.to_numpy(float).tolist()]
        return pd.DataFrame([self._run(row) for row in rows])

    def _run(self, row: dict[str, float]) -> dict[str, object]:
        def value(match: re.Match[str]) -> str:
            if match[1] not in row:
                raise unknown("parameter in the command:", match[1], row)
            return repr(row[match[1]])

        arguments = [PLACEHOLDER.sub(value, argument) for argument in self.command]
        # Files, not pipes: a child that outlives the program would keep a pipe open.
        with tempfile.TemporaryDirectory(prefix="myocast-") as scratch:
            given, out, err, work = (Path(scratch, name) for name in ("in", "out", "err", "work"))
            work.mkdir()
            given.write_text(json.dumps(row))
            with given.open() as stdin, out.open("w") as stdout, err.open("w") as stderr:
                process = psutil.Popen(arguments, stdin=stdin, stdout=stdout, stderr=stderr, cwd=work)
            try:
                code = process.wait(self.timeout)
            except (psutil.TimeoutExpired, subprocess.TimeoutExpired):
                return {"status": f"timed out: after {self.timeout:g} s"}
            finally:
                _stop(process)
            answer, complaint = _last_line(out), _last_line(err)
        if code != 0:
            return {"status": f"error: exit status {code}: {complaint[:200]}"}
        try:
            return {"status": OK} | dict(json.loads(answer).items())
        except (ValueError, AttributeError):
            return {"status": f"error: the last line printed is not a JSON object: {answer[:200]}"}


def _last_line(path: Path) -> str:
    return path.read_text(errors="replace").strip().rpartition("\n")[2]


def _stop(process: psutil.Popen) -> None:
    if process.poll() is None:
        for member in [*process.children(recursive=True), process]:
            try:
                member.kill()
            except psutil.NoSuchProcess:
                continue
        process.wait()
