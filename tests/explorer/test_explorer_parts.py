"""The views, the queue of work, and the reading of reports, without a browser."""

import asyncio
import threading

import numpy as np
import pandas as pd
import pytest

from myocast import InputError, testing
from myocast.contracts import Drawing, View
from myocast_plugins.explorer import fitting, snapshots
from myocast_plugins.explorer.latest import Latest
from myocast_plugins.explorer.models import Model
from myocast_plugins.heart.triseg import TriSeg
from myocast_plugins.heart.views.patient_form import FIELDS
from myocast_plugins.heart.views.view import PRESETS, HeartView


@pytest.mark.parametrize("preset", PRESETS.values())
def test_the_hearts_view_conforms(preset):
    for check in testing.checks(HeartView(), simulator=TriSeg(preset=preset)):
        check()


SIGNS = {
    "Hypertension": ("SBP", 140, 190),
    "Aortic stenosis": ("AVMeanG", 40, 70),
    "Aortic regurgitation": ("AVRVol", 50, 100),
    "Mitral regurgitation": ("MVRVol", 60, 120),
    "Acute mitral regurgitation": ("LAP", 15, 35),
    "Mitral stenosis": ("MVMeanG", 8, 20),
    "Dilated cardiomyopathy": ("LVEF", 0.15, 0.35),
    "HFpEF": ("LVEF", 0.5, 0.7),
    "Left bundle branch block": ("LVEF", 0.4, 0.56),
    "Pulmonary hypertension": ("mPAP", 35, 60),
    "Tamponade": ("RAP", 10, 25),
    "Anterior infarct": ("LVEF", 0.3, 0.5),
}


def test_each_disease_shows_its_sign():
    view, model = HeartView(), Model({"preset": "human-16"})
    controls = {control.label: control for control in view.controls(model.simulator, model.row)}
    assert {case.title for case in view.cases(model.simulator)} == SIGNS.keys()
    for case in view.cases(model.simulator):
        onset, settings = 0 if case.day else None, {}
        for label, value in case.values.items():
            settings |= controls[label].settings(value, onset)
        values = snapshots.of_model(view, model, settings, case.day or None).values
        output, low, high = SIGNS[case.title]
        assert low < {reading.output: value for reading, value in values.items()}[output] < high, case.title


def test_the_cross_section_has_the_thickness_and_the_size_of_the_simulated_ventricle():
    snapshot = snapshots.of_model(HeartView(), Model({"preset": "human"}), {}, None)
    [drawing] = [figure for figure in snapshot.figures if isinstance(figure, Drawing)]
    on_axis = [np.sort(wall.points[0][np.abs(wall.points[0][:, 1]) < 1e-6, 0]) for wall in drawing.outlines[2:]]
    free_wall, septum, right = on_axis
    assert right[1] < septum[0] < septum[1] < free_wall[0]
    assert 10 * np.ptp(septum) == pytest.approx(snapshot.table["EDWthSw"][0], rel=0.02)
    assert np.pi / 6 * (free_wall[0] - septum[1]) ** 3 == pytest.approx(snapshot.table["LVEDV"][0], rel=0.15)


def test_the_plain_view_starts_each_slider_at_the_simulators_own_value():
    controls = View().controls(TriSeg(preset="rat"), pd.DataFrame(index=[0]))
    assert (controls[0].label, controls[0].start, controls[0].settings(400, 7)) == ("hr", 350, {"hr@7": 400})


def test_a_twins_earlier_visits_are_drawn_before_day_0_and_its_typical_values_are_not():
    observations = pd.DataFrame({"mean": 1.0, "sd": 1.0}, ["LVEDV_ago540", "LVEDV", "LAP", "LAP@30", "ava_ago0"])
    points = HeartView().observed(observations).fillna({"day": 0})
    assert points[["output", "day"]].to_numpy().tolist() == [["LVEDV", -540], ["LVEDV", 0], ["LAP", 30]]


def test_only_the_newest_request_waits_and_an_older_answer_is_marked():
    log, gate = [], threading.Event()

    async def drag():
        latest = Latest(log.append, log.append, lambda busy: log.append("old" if busy else "new"))
        latest.request(lambda: gate.wait() and 0)
        await asyncio.sleep(0)
        for value in range(1, 50):
            latest.request(lambda value=value: value)
        gate.set()
        await latest.task

    asyncio.run(drag())
    assert [entry for entry in log if isinstance(entry, int)] == [0, 49]
    assert (log[log.index(0) + 1], log[-1]) == ("old", "new")


def test_pasted_reports_are_read_by_name_or_label_and_in_the_forms_units():
    reports = fitting.read_pasted("heart rate\tLVEF\tLVEDV\n70\t55\t\n\n 80 \t50\t160\n", FIELDS)
    table = fitting.as_table(reports, FIELDS)
    assert table[["hr", "LVEF", "LVEDV"]].fillna(0).to_numpy().tolist() == [[70, 0.55, 0], [80, 0.5, 160]]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("LVEDV", "a line of names"),
        ("LVEVD\n100", "LVEDV"),
        ("hr,hr\n1,2", "twice"),
        ("hr,LVEDV\n70", "Line 2 has 1 cells"),
        ("hr;LVEDV\n70;1,5", "decimal point"),
        ("LVEF\n0.6", "5 to 95 %"),
        ("LVEDV\nnan", "20 to 800"),
        ("hr,LVEDV\n,", "some measurements"),
    ],
)
def test_a_bad_report_is_refused_with_its_cause(text, words):
    with pytest.raises(InputError, match=words):
        fitting.as_table(fitting.read_pasted(text, FIELDS), FIELDS)
