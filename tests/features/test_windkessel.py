from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import myocast
from helpers import DATA, cli, needs_real_data, quick_study, scores

TRUTH = {"Rc": 0.04, "C": 1.5, "Rd": 0.6}
PERIOD = 0.8


def recording(time, rd=TRUTH["Rd"]):
    """A few harmonics of a half sine, through the Windkessel exactly."""
    spectrum = np.fft.rfft(400 * np.sin(np.pi * np.minimum(np.arange(512) / 180, 1)))[:9] / 512
    spectrum[1:] *= 2
    omega = 2 * np.pi * np.arange(9) / PERIOD
    waves, impedance = np.exp(1j * np.outer(time, omega)), TRUTH["Rc"] + rd / (1 + 1j * omega * rd * TRUTH["C"])
    return pd.DataFrame(
        {"time": time, "flow": (waves @ spectrum).real, "pressure": (waves @ (impedance * spectrum)).real}
    )


ONE_BEAT = recording(np.arange(100) * PERIOD / 100)


def fitted(table, **options):
    return myocast.features(table, "windkessel", **options).iloc[0]


@pytest.mark.parametrize(
    "time",
    [
        np.arange(20) * PERIOD / 20,
        np.linspace(0, PERIOD, 21),
        np.linspace(0.1, 0.1 + PERIOD, 5000),
        np.arange(0.3, 3.1, 0.004),
        np.arange(75) * PERIOD / 25,
        PERIOD * np.linspace(0, 1, 60) ** 1.5,
        np.random.default_rng(0).permutation(ONE_BEAT.time),
    ],
    ids=["20 frames", "repeated end", "thousands", "3.5 beats", "3 coarse beats", "uneven", "unsorted"],
)
def test_a_known_windkessel_is_recovered(time):
    found = fitted(recording(time))
    assert found[list(TRUTH)].to_dict() == pytest.approx(TRUTH, rel=0.02)
    assert found.Wb_Wtot == pytest.approx(fitted(ONE_BEAT).Wb_Wtot, rel=0.03)
    assert (found.status, found.Rtot) == ("ok", found.Rc + found.Rd)


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (recording(np.arange(0.3, 1.9, 0.01) * PERIOD), "not a whole beat"),
        (ONE_BEAT.assign(pressure=ONE_BEAT.pressure[25:]), "gap"),
        (ONE_BEAT.assign(pressure=ONE_BEAT.pressure[:70]), "gap"),
        (ONE_BEAT.assign(flow=ONE_BEAT.flow / 1e6), "not a heart's flow"),
        (pd.concat([ONE_BEAT, recording(ONE_BEAT.time, 0.9)]), "repeated time"),
    ],
)
def test_a_recording_that_would_give_wrong_values_gives_none(table, reason):
    found = fitted(table)
    assert found.status.startswith(reason)
    assert np.isnan(found.Rd)


def test_a_few_missing_frames_at_an_end_do_not_shorten_the_beat():
    assert fitted(ONE_BEAT.assign(pressure=ONE_BEAT.pressure[:92]))[list(TRUTH)].to_dict() == pytest.approx(
        TRUTH, rel=0.02
    )


def test_a_model_that_learnt_from_area_keeps_to_area():
    folder = myocast.example("pulmonary-pressure")
    waves, new = pd.read_csv(folder / "waveforms.csv"), folder / "new-patients.csv"
    featurizers = [
        {"use": "windkessel", "data": waves},
        {"use": "windkessel", "data": waves, "group": "stiff", "stiffness": 300},
    ]
    run = myocast.train(quick_study(folder / "cohort.csv", targets=["mPAP"], features=["age"], featurizer=featurizers))
    assert {"Rd", "Rd (stiff)"} <= set(run.summary["targets"]["mPAP"]["features"])
    own = pd.read_csv(folder / "new-waveforms.csv")
    plain, with_pressure = (
        myocast.predict(run, new, tables={"windkessel": table, "stiff": table})
        for table in (own, own.assign(pressure=own.area))
    )
    assert plain.equals(with_pressure)


def test_declared_units_and_the_tube_law():
    other = ONE_BEAT.assign(time=1000 * ONE_BEAT.time, flow=0.06 * ONE_BEAT.flow, pressure=ONE_BEAT.pressure / 7.50062)
    assert "unit of time" in fitted(other).status
    assert pytest.approx(1.5, rel=0.01) == fitted(other, units={"time": "ms", "flow": "l/min", "pressure": "kPa"}).C
    lowest = ONE_BEAT.pressure.min()
    area = ONE_BEAT.assign(area=5 * (1 + (ONE_BEAT.pressure - lowest) / 300) ** 2).drop(columns="pressure")
    found = fitted(area, stiffness=300, diastolic=lowest)
    assert found[list(TRUTH)].to_dict() == pytest.approx(TRUTH, rel=0.01)
    assert found.rac == pytest.approx(area.area.max() / 5 - 1)
    assert "surrogates" in myocast.features(area, "windkessel").attrs["notes"][0]


def test_a_bad_recording_fails_alone_on_the_command_line():
    parts = {
        "007": ONE_BEAT,
        "few": ONE_BEAT[:4],
        "flat": ONE_BEAT.assign(pressure=9),
        "back": ONE_BEAT.assign(flow=-ONE_BEAT.flow),
    }
    pd.concat(parts, names=["id"]).reset_index("id").to_csv("in.csv", index=False)
    assert (
        "3 of 4 are not ok"
        in cli("features", "in.csv", "--use", "windkessel", "--out", "out.csv", "--plot", "fits.pdf").stdout
    )
    found = pd.read_csv("out.csv", dtype={"id": str}).set_index("id")
    assert found.status.str.split(":").str[0].to_dict() == {
        "007": "ok", "few": "too few frames", "flat": "flat signal", "back": "no forward flow",
    }  # fmt: skip
    assert found.Rd.notna().to_list() == [True, False, False, False]
    assert Path("fits.pdf").read_bytes().startswith(b"%PDF")


def test_a_study_joins_the_features_by_id_and_refuses_those_of_the_target():
    rng = np.random.default_rng(0)
    resistances = rng.uniform(0.2, 1, 40)
    waves = pd.concat([recording(ONE_BEAT.time, rd).assign(id=n) for n, rd in enumerate(resistances)][::-1])
    table = pd.DataFrame({"id": range(40), "age": rng.normal(size=40), "y": resistances + rng.normal(0, 0.15, 40)})
    study = quick_study(table, featurizer=[{"use": "windkessel", "data": waves, "group": "physics"}])
    run = myocast.train(study)
    assert scores(run)["R2"] > 0.5
    assert myocast.predict(run, table, tables={"physics": waves}).y.corr(table.y) > 0.75
    with pytest.raises(myocast.InputError, match="mean pressure is in effect the target"):
        myocast.train(study | {"data": table.assign(y=waves.groupby("id").pressure.mean() + rng.normal(0, 1, 40))})


@needs_real_data
@pytest.mark.parametrize(
    ("name", "expected"),
    [("human-aorta", [0.0325, 1.81, 0.770, 0.308]), ("mouse-pulmonary", [14.4, 0.00203, 72.8, 0.063])],
)
def test_real_beats(name, expected):
    assert fitted(DATA / "waveforms" / f"{name}.csv")[["Rc", "C", "Rd", "Wb_Wtot"]].to_list() == pytest.approx(
        expected, rel=0.03
    )


@needs_real_data
def test_several_real_beats_and_a_real_area():
    pig = pd.read_csv(DATA / "waveforms" / "pig-aorta-several-beats.csv")
    assert fitted(pig).Rtot == pytest.approx(pig.pressure.mean() / pig.flow.mean(), rel=0.1)
    assert fitted(DATA / "waveforms" / "human-aorta-mri.csv").status == "ok"


def test_a_distal_pressure_is_no_part_of_the_resistance():
    raised = ONE_BEAT.assign(pressure=ONE_BEAT.pressure + 10)
    found = fitted(raised, distal=10)
    assert found[list(TRUTH)].tolist() == pytest.approx(list(TRUTH.values()), rel=1e-3)
    assert found.rmse < 0.01
    assert fitted(raised).Rd > 1.15 * TRUTH["Rd"]
    assert fitted(raised, distal=200).status.startswith("no drop in pressure")
