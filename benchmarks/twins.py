"""1,000 simulated patients from the twins' own prior: the time, the memory, and how often the intervals hold."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from myocast_plugins.population import Population, adults
from timing import command, print_machine

MEASURED = ["LVEDV", "LVESV", "RVEDV", "RVESV", "LVM", "SBP", "DBP"]


def main():
    print_machine()
    population, rng = Population(), np.random.default_rng(7)
    true = population.draw(1000, [*MEASURED, *adults.HIDDEN], rng)
    table = population.measured(true[MEASURED], rng).assign(hr=true["hr"])
    with tempfile.TemporaryDirectory() as folder:
        given, out = Path(folder, "cohort.csv"), Path(folder, "twins.csv")
        for count in 1, 1000:
            table[:count].to_csv(given, index=False)
            seconds, gigabytes = command("features", given, "--use", "twin", "--out", out)
            print(f"{count:,} patients: {seconds:.1f} s, {gigabytes:.2f} GB")
        twins = pd.read_csv(out)
    hidden = true.columns.drop([*MEASURED, "hr"])
    held = pd.Series({n: true[n].between(twins[f"twin_{n}_lower"], twins[f"twin_{n}_upper"]).mean() for n in hidden})
    print(f"The 90% intervals hold {held.mean():.1%}, from {held.min():.1%} to {held.max():.1%}:", held.to_dict())
    print(f"{(twins['twin_misfit'] <= 2).mean():.1%} have a misfit of at most 2.")


if __name__ == "__main__":
    main()
