"""Simulated curves: do the intervals of a loop hold the truth, and does strain give back delays and weakness?"""

import argparse
import time

import numpy as np
import pandas as pd

import myocast

LOOP_RANGES = {"sf_act": [0.05, 0.12], "c3": [0.0006, 0.003], "sbv": [800, 1400], "ras": [0.6, 1.6], "cas": [0.7, 2]}
LOOP_SD = {"p_lv": 2, "V_lv": 2}
SEGMENTS = [f"p{number}" for number in range(1, 17)]
STRAIN_SD = 0.01
WEAK, HALF_STRENGTH = 3, 0.5  # segments in each heart; and the value of `ischemic` above which one is called weak
LEAST_SQUARES = {"use": "least-squares"}


def recorded(preset, settings, sds, samples, rng, correlation=0.1):
    """One beat from a random start, with errors that last `correlation` of it."""
    beat = myocast.traces(preset=preset, set=settings)
    period, phase = beat["time"].iloc[-1], np.arange(samples) / samples
    noise = np.linalg.cholesky(np.exp(-abs(phase[:, None] - phase) / correlation))
    times = (phase + rng.random()) * period
    signals = {
        name: np.interp(times, beat["time"], beat[name], period=period) + sd * noise @ rng.standard_normal(samples)
        for name, sd in sds.items()
    }
    return {"data": pd.DataFrame({"time": phase * period, **signals}), "sd": sds}


def fit(preset, vary, curve, calibrator, seed):
    stage = {"name": "fit", "vary": vary, "curves": [curve]}
    study = {"seed": seed, "simulator": {"preset": preset}, "calibrator": calibrator, "stage": [stage]}
    return myocast.calibrate(study, report=False, jobs=1).draws()


def loop_coverage(hearts, samples, calibrator, correlation=0.1):
    rng, held, widths = np.random.default_rng(1), [], []
    truths = pd.DataFrame({name: rng.uniform(*bounds, hearts) for name, bounds in LOOP_RANGES.items()})
    for seed, truth in truths.iterrows():
        curve = recorded("human", truth.to_dict(), LOOP_SD, samples, rng, correlation)
        low, high = fit("human", LOOP_RANGES, curve, calibrator, seed)[list(LOOP_RANGES)].quantile([0.05, 0.95]).values
        held.append((low <= truth) & (truth <= high))
        widths.append((high - low) / np.ptp(list(LOOP_RANGES.values()), axis=1))
    each = ", ".join(f"{name} {share:.0%}" for name, share in pd.DataFrame(held).mean().items())
    print(
        f"{calibrator['use']}, {hearts} hearts, {samples} samples, errors that last {correlation:g} of a beat: 90%"
        f" intervals hold {np.mean(held):.1%} ({each}), and span {np.mean(widths):.1%} of the ranges.",
        flush=True,
    )


def strain_recovery(hearts):
    """Each segment has its own delay, of no pattern that the fit knows. The right ventricle's is the reference."""
    vary = {f"t_act_{p}": [130, 290] for p in SEGMENTS} | {f"ischemic_{p}": [0, 0.95] for p in SEGMENTS}
    vary |= {"sbv": [800, 1400], "ras": [0.6, 1.6]}
    rng, errors, relative, found, false, seconds = np.random.default_rng(2), [], [], 0, 0, []
    for seed in range(hearts):
        onsets, weak = rng.uniform(150, 260, len(SEGMENTS)), rng.permutation(len(SEGMENTS)) < WEAK
        weakness = np.where(weak, rng.uniform(0.6, 0.9, len(SEGMENTS)), rng.uniform(0, 0.2, len(SEGMENTS)))
        truth = dict(zip(vary, [*onsets, *weakness, rng.uniform(950, 1250), rng.uniform(0.8, 1.2)], strict=True))
        curve = recorded("human-16", truth, {f"strain_{p}": STRAIN_SD for p in SEGMENTS}, 50, rng)
        start = time.process_time()
        medians = fit("human-16", vary, curve, LEAST_SQUARES, seed)[list(vary)].median()
        seconds.append(time.process_time() - start)
        misses = medians.filter(like="t_act").to_numpy() - onsets
        errors.append(abs(misses).mean())
        relative.append(abs(misses - misses.mean()).mean())
        called = medians.filter(like="ischemic").to_numpy() > HALF_STRENGTH
        found, false = found + (called & weak).sum(), false + (called & ~weak).sum()
    print(
        f"Strain, {hearts} hearts: activation times are off by {np.mean(errors):.1f} ms on average (worst heart"
        f" {max(errors):.1f}), and by {np.mean(relative):.1f} ms from each heart's mean. {found} of {WEAK * hearts}"
        f" weak segments are found, and {false} of the {(len(SEGMENTS) - WEAK) * hearts} others are called weak."
        f" A fit takes at most {max(seconds):.1f} s of CPU time.",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hearts", type=int, default=100)
    hearts = parser.parse_args().hearts
    strain_recovery(max(hearts // 10, 1))
    for samples in 25, 200:
        loop_coverage(hearts, samples, LEAST_SQUARES)
    for samples in 25, 200:
        loop_coverage(hearts, samples, {"use": "smc", "particles": 256, "draws": 128})
    for correlation in 0.001, 0.3:  # which the fit takes for 0.1
        loop_coverage(hearts // 2, 25, LEAST_SQUARES, correlation)
