"""Rows of features with their targets, and their division into folds by patient."""

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from myocast.contracts import Array
from myocast.errors import InputError
from myocast.tables import Column
from myocast_plugins.cohorts.tasks.targets import Target

NO_FOLD = -1  # a patient without any target is never tested, and may always be in the unlabelled pool
FEWEST_PATIENTS = 10  # in a training fold: a 90% conformal interval needs nine
FEWEST_OF_A_CLASS = 3  # in an inner training split


@frozen
class Examples:
    rows: pd.DataFrame
    columns: dict[str, Column]
    patients: np.ndarray  # a number for each row
    values: pd.DataFrame  # of the targets; NaN in an unlabelled row
    anchored: bool  # whether each target's current value is the feature of its name

    def take(self, chosen: np.ndarray) -> "Examples":
        return evolve(self, rows=self.rows[chosen], patients=self.patients[chosen], values=self.values[chosen])

    def labels(self, target: Target) -> Array:
        return target.labels(self.values[target.name].to_numpy())

    def labelled(self, target: Target) -> np.ndarray:
        return self.values[target.name].notna().to_numpy()

    def folds(self, count: int | None, targets: list[Target], stratified: bool, rng: np.random.Generator) -> np.ndarray:
        """Each row's fold. Patients are dealt in turn, like ones in a row. A count of None leaves one out."""
        patients, place = np.unique(self.patients, return_inverse=True)
        means = pd.DataFrame({target.name: self.labels(target) for target in targets}).groupby(place).mean()
        strata = means if stratified else means.isna()
        order = np.lexsort([rng.permutation(len(patients)), *strata.to_numpy(float).T[::-1]])
        order = order[means.notna().any(axis=1).to_numpy()[order]]
        fold = np.full(len(patients), NO_FOLD)
        fold[order if count else np.sort(order)] = np.arange(len(order)) % (count or max(len(order), 1))
        return fold[place]

    def check_enough(self, target: Target, inner_folds: int, where: str) -> None:
        labels, labelled = self.labels(target), self.labelled(target)
        count, fewest = len(np.unique(self.patients[labelled])), max(FEWEST_PATIENTS, inner_folds)
        if count < fewest:
            raise InputError(f"too few rows: {count} patients {where} have {target.name}, and {fewest} are needed")
        fewest = -(-FEWEST_OF_A_CLASS * inner_folds // (inner_folds - 1))
        for number, name in enumerate(target.classes):
            if (count := len(np.unique(self.patients[labels == number]))) < fewest:
                what = f"{'' if number else 'not '}{target.diagnosis}" if target.diagnosis else f"= {name}"
                cause = "a single class" if len(np.unique(labels[labelled])) == 1 else "too few rows of a class"
                raise InputError(
                    f"{cause}: {count} patients {where} have {target.name} {what}, and {fewest} are needed"
                )
