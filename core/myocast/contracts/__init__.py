"""What each kind of component must do, and what it is given. Data cross every boundary by name."""

from myocast.contracts.calibrator import Calibration, Calibrator, NothingFits, Stage
from myocast.contracts.emulator import Emulator, FittedEmulator
from myocast.contracts.explainer import Explainer, Explanation
from myocast.contracts.problem import Bench, Box, Range
from myocast.contracts.section import Note, Picture, Section
from myocast.contracts.simulator import OK, Quantity, Simulator

__all__ = [
    "OK",
    "Bench",
    "Box",
    "Calibration",
    "Calibrator",
    "Emulator",
    "Explainer",
    "Explanation",
    "FittedEmulator",
    "Note",
    "NothingFits",
    "Picture",
    "Quantity",
    "Range",
    "Section",
    "Simulator",
    "Stage",
]
