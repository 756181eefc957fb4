"""The evidence of `smc` beside its exact value, on linear Gaussian problems."""

import numpy as np
import pandas as pd
from scipy import stats

import myocast

SEEDS, SD = 20, 0.3
PRIOR = {"range": [-8, 8], "prior": "normal", "mean": 0, "sd": 1}


def check(parameters, particles):
    rng = np.random.default_rng(0)
    design = rng.standard_normal((parameters, 2 * parameters))
    measured = rng.normal(rng.standard_normal(parameters) @ design, SD)
    exact = stats.multivariate_normal(cov=design.T @ design + SD**2 * np.eye(len(measured))).logpdf(measured)

    def linear(table):
        return pd.DataFrame(table.to_numpy() @ design).add_prefix("y")

    observations = [{"output": f"y{k}", "mean": mean, "sd": SD} for k, mean in enumerate(measured)]
    stage = {"name": "fit", "vary": {f"x{k}": PRIOR for k in range(parameters)}, "observations": observations}
    study = {"simulator": {"use": "function", "target": linear}, "stage": [stage]}
    study["calibrator"] = {"use": "smc", "particles": particles}
    found = pd.DataFrame(
        myocast.calibrate(study, seed=seed, report=False, jobs=1).summary["stages"][0] for seed in range(SEEDS)
    )
    misses = found["log_evidence"] - exact
    print(
        f"{parameters} parameters, {particles} particles: off by {np.sqrt((misses**2).mean()):.2f} (root mean square),"
        f" stated error {found['log_evidence_error'].mean():.2f}, {(misses.abs() < 0.2).sum()} of {SEEDS} within 0.2.",
        flush=True,
    )


if __name__ == "__main__":
    for case in (2, 1024), (5, 1024), (5, 4096), (12, 1024):
        check(*case)
