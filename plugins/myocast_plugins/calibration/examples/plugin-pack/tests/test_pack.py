from pathlib import Path

import pytest
from my_pack import myocast_commands
from my_pack.artery import Artery
from my_pack.neighbours import Neighbours
from my_pack.pulse import PulseSection

import myocast
from myocast import testing

RANGES = {"resistance": (0.5, 2), "compliance": (0.5, 3), "stiffening": (0, 0.1)}


@pytest.mark.parametrize("check", testing.checks(Artery(), ranges=RANGES) + testing.checks(Neighbours()), ids=str)
def test_conformance(check):
    check()


def test_the_pulse_is_the_stroke_volume_over_the_compliance():
    pressures = myocast.simulate({"compliance": 2}, use="artery")
    assert (pressures["systolic"] - pressures["diastolic"]).item() == pytest.approx(35)


def test_the_command_and_the_report_section_conform():
    run = myocast.calibrate(Path(__file__).parents[1] / "study.toml")
    [command] = myocast_commands()
    for check in testing.checks(command, arguments=[run.folder], bad_arguments=["nowhere"]):
        check()
    for check in testing.checks(PulseSection(), run=run):
        check()
