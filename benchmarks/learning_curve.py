"""What twins and simulated patients add to a prediction of mPAP, by the size of the cohort.

All patients here are simulated, and not by TriSeg: its twins would otherwise mark their own work. They come from
end-systolic elastances that are coupled to arterial loads in closed form, with walls that thicken under pressure.
"""

import numpy as np
import pandas as pd

import myocast
from timing import print_machine

SIZES, REPEATS, TESTED = (30, 100, 300), 3, 300
NOISE = {"LVEDV": 0.07, "LVESV": 0.09, "RVEDV": 0.1, "RVESV": 0.12, "LVM": 0.08, "RVM": 0.15, "SBP": 0.06, "DBP": 0.07}


def patients(count, rng):
    def around(median, spread):
        return rng.lognormal(np.log(median), spread, count)

    size, hr = around(1, 0.15), around(72, 0.15)
    resistance = np.where(rng.random(count) < 0.65, around(5, 0.55), around(1.3, 0.35)) / size  # Wood units
    wedge = around(9, 0.35)
    flow = size * around(5.4, 0.13) / (1 + resistance / 22)
    stroke, mpap, arterial = 1000 * flow / hr, wedge + resistance * flow, around(93, 0.11)
    rvm = size * around(34, 0.17) * (mpap / 15) ** 0.55
    right = around(0.55, 0.3) * (rvm / size / 34) ** 0.7 / size  # elastances, in mmHg/mL
    left = around(2.5, 0.25) / size
    rvesv, lvesv = 1.3 * mpap / right + 18 * size, 1.1 * arterial / left + 5 * size
    pulse = stroke / (size * around(1.7, 0.25))
    table = pd.DataFrame(
        {
            "LVEDV": lvesv + stroke,
            "LVESV": lvesv,
            "RVEDV": rvesv + stroke * (1 + around(0.05, 0.7) * mpap / 20),
            "RVESV": rvesv,
            "LVM": size * around(115, 0.14) * (arterial / 93) ** 0.6,
            "RVM": rvm,
            "SBP": arterial + 0.6 * pulse,
            "DBP": arterial - 0.4 * pulse,
        }
    )
    table *= rng.lognormal(0, list(NOISE.values()), table.shape)
    return table.assign(hr=hr, mPAP=mpap + rng.normal(0, 1.5, count))


def main():
    print_machine()
    table = patients(TESTED + 2 * max(SIZES), np.random.default_rng(0))
    # A twin depends on its patient's own measurements alone, so all can be fitted at once.
    twins = myocast.features(table.drop(columns="mPAP"), "twin")
    print(f"{(twins['twin_status'] == 'ok').mean():.0%} have a twin that fits.")
    print(f"The twin's own mPAP has an MAE of {(twins['twin_mPAP'] - table['mPAP']).abs().mean():.2f}.")
    with_twins = table.join(twins.filter(regex="^twin_(?!.*(lower|upper|informed|misfit|status|hr)$)"))
    augmenter = [{"use": "simulated-patients"}]
    variants = {
        "measurements": (table, []),
        "+ twins": (with_twins, []),
        "+ simulated patients": (table, augmenter),
        "+ both": (with_twins, augmenter),
    }
    errors = []
    for size in SIZES:
        for repeat in range(REPEATS):
            rows = table.index[TESTED:].to_series().sample(size, random_state=repeat)
            for name, (data, augmenters) in variants.items():
                study = {
                    "data": data.loc[rows],
                    "targets": ["mPAP"],
                    "augmenter": augmenters,
                    "evaluation": {"folds": 2},
                }
                predicted = myocast.predict(myocast.train(study, seed=repeat), data[:TESTED])["mPAP"]
                errors.append((size, name, (predicted - table["mPAP"][:TESTED]).abs().mean()))
    found = pd.DataFrame(errors, columns=["patients", "variant", "MAE"]).groupby(["patients", "variant"], sort=False)
    print(found["MAE"].agg(["mean", "min", "max"]).round(2).to_string())
    print(f"The cohort's mean gives {(table['mPAP'][:TESTED] - table['mPAP'][TESTED:].mean()).abs().mean():.2f}.")


if __name__ == "__main__":
    main()
