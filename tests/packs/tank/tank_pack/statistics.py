import numpy as np
from attrs import frozen

from myocast.contracts import Likelihood, PredictionTarget, PredictionTask


@frozen
class Dipstick(Likelihood):
    """A normal error about a reading that is one SD too high."""

    def log_density(self, observed, simulated, sd):
        return -0.5 * ((observed - sd - simulated) / sd) ** 2 - np.log(sd * np.sqrt(2 * np.pi))


@frozen
class Logged(PredictionTarget):
    def encode(self, labels):
        return np.log(labels)

    def decode(self, raw, estimator):
        return np.exp(raw)

    def metrics(self, estimates, sample):
        return {"MAPE": sample.mean(abs(estimates["predicted"] / sample.values - 1))}


@frozen
class LogRegression(PredictionTask):
    target_type = Logged
