"""The `twin` featurizer: a fitted heart for each patient. See docs/features.md."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import attrs
import numpy as np
import pandas as pd
from attrs import frozen

from myocast import InputError, NoResult
from myocast.contracts import OK, Features, Featurizer, Picture, Workers
from myocast.execution import failure_counts, seeded
from myocast.options import option
from myocast.tables import find_column, has_column
from myocast_plugins.calibration.likelihoods import (
    LIKELIHOOD_HELP,
    LikelihoodOption,
    Normal,
    choose_likelihood,
    names_code,
)
from myocast_plugins.cohorts.data.columns import category, is_free_text
from myocast_plugins.heart.twin import report
from myocast_plugins.heart.twin.fitting import QUANTILES, Fitter, likelihood_terms
from myocast_plugins.heart.twin.measurements import Measurements, check_units, read_measurements
from myocast_plugins.heart.twin.sampler import Bank
from myocast_plugins.population import Population, adults

PREFIX = "twin_"
BANK = 4096
PATIENTS_AT_ONCE = 8
MOST_PATIENTS = 200_000
UNCHANGED = (
    "A twin takes today's heart for its normal state, so it grows only after a change. It does not forecast the further"
    " course of a lesion that it already has, and its growth constants are not validated in people."
)


@frozen
class Twin(Population, Featurizer):
    outputs: tuple[str, ...] | None = option(None, help=f"to estimate; by default {', '.join(adults.HIDDEN)}")
    by: str | None = option(None, help="a column whose groups the report compares")
    draws: int = option(100, help="the effective number for each patient, at which sampling stops", low=20, high=1000)
    likelihood: LikelihoodOption = option("normal", help=LIKELIHOOD_HELP, file=True, code=names_code)

    def __attrs_post_init__(self) -> None:
        _ = self.box, self.soft_limits, choose_likelihood(self.likelihood)  # bad options are refused before any work

    def saved_options(self) -> Mapping[str, Any]:
        return {**super().saved_options(), "outputs": self.hidden}

    @property
    def hidden(self) -> list[str]:
        """The outputs to estimate."""
        default = adults.HIDDEN if self.is_heart else ()
        asked = default if self.outputs is None else self.outputs
        return [self.model.output(name)[0] for name in asked]

    def features(self, table: pd.DataFrame, id_column: str | None, seed: int, workers: Workers) -> Features:
        if len(table) > MOST_PATIENTS:
            raise InputError(
                f"there are {len(table):,} rows, and at most {MOST_PATIENTS:,} twins can be fitted at once"
            )
        patients, groups = read_measurements(self, table), self._groups(table)
        hidden = self.hidden
        outputs = list(dict.fromkeys([*patients.means.columns, *self.soft_limits, *hidden]))
        bank, prior = self._bank(outputs, seed, workers)
        check_units(self, patients, prior)

        fitter = Fitter(self, choose_likelihood(self.likelihood).component, bank, outputs, hidden, self.draws, seed)
        chunks = [_part(patients, start) for start in range(0, len(table), PATIENTS_AT_ONCE)]
        rows = [row for chunk in workers(fitter, chunks, self.model.simulator.threadsafe) for row in chunk]
        quantities = [*self.box, *hidden]
        twins = pd.DataFrame(
            rows, columns=[*(name + end for name in quantities for end in QUANTILES), "misfit", "status"]
        )
        twins = twins.astype(dict.fromkeys(twins.columns[:-1], float))

        keys = table[list(dict.fromkeys(filter(None, [id_column, self.by and find_column(table, self.by)])))]
        who = keys[id_column].reset_index(drop=True) if id_column else pd.Series(range(len(table)), name="row")
        sections = report.sections(self, twins, prior[quantities], who, groups)
        return Features(
            pd.concat([keys, twins.add_prefix(PREFIX).set_axis(table.index)], axis=1),
            [PREFIX + name for name in quantities if name not in patients.known],
            [*patients.sources, *keys.columns.drop(id_column or [])],
            f"{PREFIX}status",
            measured=patients.means[[name for name in patients.means.columns if self.is_invasive(name)]],
            notes=self._notes(table, patients),
            sections=sections,
            pictures=[block for section in sections[::-1] for block in section.blocks if isinstance(block, Picture)],
        )

    def study(self, row: pd.DataFrame) -> Mapping[str, Any]:
        patient = read_measurements(self, row)
        terms = likelihood_terms(self, patient, 0)
        calibrator: dict[str, Any] = {"use": "smc", "particles": 2048}  # fewer leave the long tails rough
        if isinstance(choose_likelihood(self.likelihood).component, Normal):
            observations = _combined(terms)
        else:
            # A study observes each output once, so a typical value beside a measurement becomes an expression.
            observations = terms.assign(
                output=terms["output"].mask(terms["output"].duplicated(), "1 * " + terms["output"])
            )
            calibrator |= {"likelihood": self.likelihood, "typical": list(observations["output"][terms["is_typical"]])}
        known = patient.known.iloc[0].dropna().to_dict()
        vary = {name: attrs.asdict(span) for name, span in self.box.items() if name not in known}
        notes = [UNCHANGED] if self.is_heart else []
        if typical := [name for name in self.soft_limits if name not in patient.means.iloc[0].dropna()]:
            notes.append(f"Typical values, not measurements: {', '.join(typical)}.")
        return {
            "note": " ".join(notes),
            "simulator": self.simulator_table | {"set": self.simulator_table["set"] | known},
            "calibrator": calibrator,
            "stage": [{"name": "twin", "observations": observations[["output", "mean", "sd"]], "vary": vary}],
        }

    def _bank(self, outputs: list[str], seed: int, workers: Workers) -> tuple[Bank, pd.DataFrame]:
        """The bank, and draws from the whole prior, in which the typical values count too."""
        rng = seeded(seed, "bank")
        scores = rng.standard_normal((BANK, len(self.box)))
        parameters = self.parameters(scores)
        batches = [parameters[start : start + BANK // 4] for start in range(0, BANK, BANK // 4)]
        simulate = partial(self.simulate, outputs=outputs)
        result = pd.concat(workers(simulate, batches, self.model.simulator.threadsafe), ignore_index=True)
        ran = (result["status"] == OK).to_numpy()
        if ran.sum() < BANK / 10:
            raise NoResult(f"Most simulations from the priors fail: {failure_counts(result['status'])}.")
        bank = Bank.of(scores[ran], result[outputs].to_numpy()[ran])
        log_weights = self.log_typical(result)
        weights = np.exp(log_weights - log_weights.max())
        return bank, parameters.join(result[outputs]).sample(BANK, replace=True, weights=weights, random_state=rng)

    def _groups(self, table: pd.DataFrame) -> "pd.Series[str] | None":
        if not self.by:
            return None
        name = find_column(table, self.by)
        column = category(table[name])
        if is_free_text(column, table[name]):
            raise InputError(f"by: the column {name!r} has {len(column.levels)} values, which is too many for groups")
        return column.show(column.read(table, name)).reset_index(drop=True).rename(name)

    def _notes(self, table: pd.DataFrame, patients: Measurements) -> list[str]:
        used = [name if name == column else f"{column} as {name}" for name, column in patients.mapping.items()]
        simulator = self.model.simulator
        alike = {
            find_column(table, name) for name in [*(simulator.outputs() or ()), *self.box] if _one_column(table, name)
        }
        unused = sorted(alike - set(patients.sources))
        notes = [f"Twins are fitted to {', '.join(used)}."]
        if unused:
            notes.append(f"Not used unless mapped: {', '.join(unused)}.")
        return notes


def _combined(terms: pd.DataFrame) -> pd.DataFrame:
    """Under normal errors, a measurement and a typical value of one output multiply into one observation."""
    precision = terms["sd"] ** -2
    sums = pd.DataFrame({"precision": precision, "weighted": terms["mean"] * precision})
    sums = sums.groupby(terms["output"], sort=False).sum()
    return pd.DataFrame({"mean": sums["weighted"] / sums["precision"], "sd": sums["precision"] ** -0.5}).reset_index()


def _one_column(table: pd.DataFrame, name: str) -> bool:
    return has_column(table, name) and (
        name in table.columns or table.columns.str.lower().tolist().count(name.lower()) == 1
    )


def _part(patients: Measurements, start: int) -> Measurements:
    means, sds, counted, known = (table[start : start + PATIENTS_AT_ONCE] for table in patients[:4])
    return Measurements(means, sds, counted, known, {}, [])
