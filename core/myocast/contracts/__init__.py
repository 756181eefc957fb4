"""What each kind of component must do, and what it is given. Data cross every boundary by name."""

from myocast.contracts.augmenter import REAL, Additions, Augmenter, Lesson
from myocast.contracts.calibrator import Calibration, Calibrator, NothingFits, Stage
from myocast.contracts.emulator import Emulator, FittedEmulator
from myocast.contracts.explainer import Explainer, Explanation
from myocast.contracts.featurizer import Features, Featurizer, Workers
from myocast.contracts.predictor import InnerFolds, Predictor, Shape, Span, Tuned
from myocast.contracts.problem import Bench, Box, Range
from myocast.contracts.section import Note, Picture, Section
from myocast.contracts.selector import Selector
from myocast.contracts.simulator import OK, Quantity, Simulator
from myocast.tables.columns import Column

__all__ = [
    "OK", "REAL", "Additions", "Augmenter", "Bench", "Box", "Calibration", "Calibrator", "Column", "Emulator",
    "Explainer", "Explanation", "Features", "Featurizer", "FittedEmulator", "InnerFolds", "Lesson", "Note",
    "NothingFits", "Picture", "Predictor", "Quantity", "Range", "Section", "Selector", "Shape", "Simulator", "Span",
    "Stage", "Tuned", "Workers",
]  # fmt: skip
