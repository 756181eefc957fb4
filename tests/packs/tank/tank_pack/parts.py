import numpy as np
import pandas as pd
from attrs import frozen

from myocast import names
from myocast.contracts import Calibration, Calibrator, Emulator, FittedEmulator, Picture, Quantity, Section, Simulator
from myocast.options import option


@frozen
class Tank(Simulator):
    floor: float = option(0, help="the level of the outlet")

    def parameters(self):
        return {"start": Quantity("m", "the first level", low=0), "rate": Quantity("1/day", "of draining", low=0)}

    def outputs(self):
        return {"level": Quantity("m")}

    def simulate(self, table, outputs):
        days = {name: names.split(name)[1] or 0 for name in outputs}
        return pd.DataFrame({name: self.floor + table.start * np.exp(-table.rate * day) for name, day in days.items()})

    def sections(self, table, days):
        return [Section("About the tank", [Picture(lambda figure: figure.subplots().hist(table.rate), "Rates")])]


@frozen
class FittedPlane(FittedEmulator):
    weights: pd.DataFrame
    variance: pd.Series

    def predict(self, inputs):
        mean = inputs.assign(one=1) @ self.weights
        return mean, 0 * mean + self.variance


@frozen
class Plane(Emulator):
    def fit(self, inputs, outputs, rng):
        design = inputs.assign(one=1)
        weights = pd.DataFrame(np.linalg.lstsq(design, outputs)[0], design.columns, outputs.columns)
        return FittedPlane(weights, ((design @ weights - outputs) ** 2).mean())


@frozen
class Rejection(Calibrator):
    tries: int = option(20_000, help="points to try")

    def calibrate(self, stage, bench):
        table = stage.box.table(bench.rng("tries").random((self.tries, len(stage.box))))
        outputs = bench.simulate(table, stage.outputs)[stage.outputs]
        kept = ((outputs - stage.observations["mean"]).abs() <= 2 * stage.observations.sd).all(axis=1)
        section = Section("Rejection <b>in brief</b>", [f"{kept.sum()} were kept."])
        return Calibration(table.join(outputs)[kept].assign(verified=True), "Shares.", kept.mean(), sections=[section])
