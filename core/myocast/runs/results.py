"""`load`: a run folder as pandas objects. Loading runs no code from it."""

import html
from pathlib import Path
from typing import Any

import pandas as pd
from attrs import field, frozen

from myocast.errors import InputError, unknown
from myocast.files import PathLike, read_text
from myocast.runs import folders as runs
from myocast.tables.reading import without_escapes


@frozen
class Run:
    """A run's `folder`, and its `summary` as summary.json holds it."""

    folder: Path
    summary: dict[str, Any] = field(repr=False)

    @property
    def report(self) -> Path:
        """The path of report.html."""
        return self.folder / runs.REPORT

    def _repr_html_(self) -> str:
        """In a notebook: the report, in a frame that may run nothing."""
        page = html.escape(read_text(self.report)) if self.report.is_file() else "No report."
        return f'<iframe sandbox srcdoc="{page}" style="width: 100%; height: 40rem; border: 0"></iframe>'

    @property
    def stages(self) -> list[str]:
        """The names of the stages that have draws."""
        return [stage["name"] for stage in self.summary.get("stages", [])]

    def table(self, name: str) -> pd.DataFrame:
        """A result table by its file's name without `.csv`, such as "forecast", "chances" or "growth/waves"."""
        tables = [held.removesuffix(".csv") for held in self.summary["holds"] if held.endswith(".csv")]
        if name not in tables:
            raise unknown("table", name, tables)
        path = self.folder / f"{name}.csv"
        text = dict.fromkeys(("scenario", "status", "output", "parameter", "chance", "id", "target", "feature"), "str")
        try:
            table = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=text)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read {path}: {error}") from None
        table = table.set_axis(without_escapes(table.columns.to_series()).tolist(), axis=1)
        for name in table.select_dtypes("str").columns:
            table[name] = without_escapes(table[name])
        return table

    def draws(self, stage: str | None = None) -> pd.DataFrame:
        """A stage's draws; by default the last stage's."""
        if not self.stages:
            raise InputError(f"{self.folder} holds no draws")
        if stage is not None and stage not in self.stages:
            raise unknown("stage", stage, self.stages)
        return self.table(f"{stage or self.stages[-1]}/draws")

    def to_arviz(self, stage: str | None = None) -> Any:
        """A stage's draws as one chain in ArviZ's posterior group."""
        try:
            import arviz
        except ImportError:
            raise InputError("this needs ArviZ: install myocast with its extra, as in '.[arviz]'") from None
        draws = self.draws(stage).drop(columns="verified")
        posterior = {name: values.to_numpy(float)[None] for name, values in draws.items()}
        if int(arviz.__version__.partition(".")[0]) >= 1:
            return arviz.from_dict({"posterior": posterior})
        return arviz.from_dict(posterior=posterior)


def load(run: PathLike | Run) -> Run:
    """Open a run folder. No code that it holds is run."""
    if isinstance(run, Run):
        return run
    folder = run if isinstance(run, Path) else Path(run)  # a copy would not keep a temporary folder alive
    return Run(folder, runs.read_summary(folder))
