"""`predict`: a trained model on a new table."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd
from attrs import evolve, frozen
from threadpoolctl import threadpool_limits

from myocast.contracts import Array, PredictionTarget
from myocast.errors import InputError, unknown
from myocast.execution import executor_for
from myocast.files import PathLike
from myocast.runs import Run, load
from myocast.tables import Source, find_column, has_column, table_name
from myocast_plugins.cohorts.data.inputs import Inputs, read_inputs, side_tables
from myocast_plugins.cohorts.data.reading import read_rows
from myocast_plugins.cohorts.learning.learner import FittedModel
from myocast_plugins.cohorts.model.saved import Trained, load_trained
from myocast_plugins.cohorts.tasks.regression import RegressionTarget
from myocast_plugins.cohorts.tasks.targets import CONDITION
from myocast_plugins.cohorts.visits import SURVIVORS

ROWS_AT_ONCE = 50_000


@frozen
class Patients:
    trained: Trained
    table: pd.DataFrame
    inputs: Inputs

    @property
    def notes(self) -> list[str]:
        study = self.trained.study
        stated = [study.keys.note] if study.keys.note else []
        if any(coding.target.follows for coding in self.trained.description.codings):
            stated.append(SURVIVORS)
        return stated + self.trained.notes + self.inputs.notes


def predict(
    run: PathLike | Run,
    table: Source,
    *,
    tables: Mapping[str, Source] | None = None,
    diagnosis: str | list[str] | None = None,
    level: float | None = None,
    date_format: str | None = None,
    trust: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """Predict new patients with a trained model.

    Parameters
    ----------
    run : a run of `train`, or its folder.
    table : a file or a DataFrame with the training table's feature columns, in any order and in the same units.
    tables : the new patients' waveforms, events or medications, by name.
    diagnosis : reads a regression at another limit, as in "mPAP > 20".
    level : the share of patients that a regression's intervals hold; by default the study's.
    date_format : for visit dates that could be read in two ways, as in "%d/%m/%Y".
    trust : whether code that the run folder holds or names may be run.
    jobs, scheduler : the threads, or the Dask cluster, on which featurizers run.

    Returns
    -------
    A row for each row of `table`: the id, each target's columns, `unfamiliar` and `unfamiliar_reason`. Any notes are
    in `attrs["notes"]`.
    """
    patients = read_patients(load(run), table, tables, date_format, trust, jobs, scheduler)
    trained = _read_otherwise(patients.trained, [diagnosis] if isinstance(diagnosis, str) else diagnosis or [], level)
    patients = evolve(patients, trained=trained)
    result = predictions(patients)
    result.attrs["notes"] = patients.notes
    return result.set_axis(table.index) if isinstance(table, pd.DataFrame) else result


def read_patients(
    run: Run,
    source: Source,
    tables: Mapping[str, Source] | None,
    date_format: str | None,
    trust: bool,
    jobs: int | None,
    scheduler: str | None,
    options: Mapping[str, object] | None = None,
) -> Patients:
    if date_format and not (run.summary.get("study") or {}).get("progression"):
        raise InputError("date_format is for a model of visit records, and this is none")
    dates = {"progression.date_format": date_format} if date_format else {}
    trained = load_trained(run, trust, {**(options or {}), **dates})
    study, recipe = trained.study, trained.description.recipe
    table = read_rows(source, recipe.id, study.keys.missing)
    if table.empty:
        raise InputError(f"{table_name(source)} has no rows")
    needed = side_tables(study)
    aliases = {alias: s.group for s in study.featurizers if s.group in needed for alias in s.names}
    aliases |= {name: name for name in needed}
    if strays := (tables or {}).keys() - aliases.keys():
        raise unknown("table", min(strays), aliases)
    others = {aliases[name]: given for name, given in (tables or {}).items()}
    if lacking := needed.keys() - others.keys():
        name = min(lacking)
        raise InputError(f"the model also needs these patients' table of {name}: pass --with {name}=FILE")
    if recipe.id and not (needed or study.progression or has_column(table, recipe.id)):
        recipe = evolve(recipe, id=None)
    with executor_for(jobs, scheduler) as executor:
        trained.check_featurizers(executor)
        return Patients(trained, table, read_inputs(study, recipe, source, table, others, executor))


def predictions(patients: Patients) -> pd.DataFrame:
    study, description, rows = patients.trained.study, patients.trained.description, patients.inputs.rows
    columns: dict[Hashable, object] = {}
    if description.recipe.id and patients.inputs.ids is not None:
        columns[description.recipe.id] = patients.inputs.ids
    if study.progression:
        columns[study.progression.time] = patients.table[find_column(patients.table, study.progression.time)].array
    targets = [coding.target for coding in description.codings]
    with threadpool_limits(1):
        for target, model, plan in zip(targets, patients.trained.models, description.plans, strict=True):
            outputs = model_outputs(model, rows)
            columns |= target.prediction_columns(target.estimates_with(rows, outputs, plan.calibration)).to_dict(
                "series"
            )
        reasons = np.concatenate([description.familiarity.reasons(chunk) for chunk in _chunks(rows)])
    return pd.DataFrame(columns | {"unfamiliar": reasons != "", "unfamiliar_reason": reasons})


def model_outputs(model: FittedModel, rows: pd.DataFrame) -> Array:
    return np.vstack([model(chunk) for chunk in _chunks(rows)])


def _chunks(rows: pd.DataFrame) -> list[pd.DataFrame]:
    return [rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE)]


def _read_otherwise(trained: Trained, diagnoses: list[str], level: float | None) -> Trained:
    description = trained.description
    targets = _with_diagnoses([coding.target for coding in description.codings], diagnoses)
    if level is not None:
        for place, (target, plan) in enumerate(zip(targets, description.plans, strict=True)):
            if not isinstance(target, RegressionTarget):
                raise InputError("level is for the intervals of a regression, and this model is none")
            targets[place] = target.at_level(level, plan.calibration)
    codings = [evolve(coding, target=target) for coding, target in zip(description.codings, targets, strict=True)]
    return evolve(trained, description=evolve(description, codings=codings))


def _with_diagnoses(targets: list[PredictionTarget], diagnoses: list[str]) -> list[PredictionTarget]:
    by_name = {target.name: target for target in targets}
    for text in diagnoses:
        match = CONDITION.fullmatch(text.strip())
        if not match:
            raise InputError(f"the diagnosis {text!r} must look like '{targets[0].name} >= 20'")
        # A column's name stands for all of its horizons, and no name for the only column.
        columns = {name: target.follows or name for name, target in by_name.items()}
        asked = match[1] or (columns[targets[0].name] if len(set(columns.values())) == 1 else "")
        if not (names := [name for name, column in columns.items() if asked in (name, column)]):
            raise unknown("target", asked, by_name)
        for name in names:
            if not isinstance(target := by_name[name], RegressionTarget):
                raise InputError("only a regression can be read at another limit. Train again, or train a regression")
            by_name[name] = evolve(target, diagnosis=f"{match[2]} {match[3]}")
    return list(by_name.values())
