# For editors and type checkers: the functions that the built-in packs' commands add to `myocast`.

from myocast_plugins.calibration.comparison import compare as compare
from myocast_plugins.calibration.forecast import forecast as forecast
from myocast_plugins.calibration.sensitivity.calibrated import suggest as suggest
from myocast_plugins.calibration.simulation import plot as plot
from myocast_plugins.calibration.simulation import simulate as simulate
from myocast_plugins.calibration.simulation import traces as traces
from myocast_plugins.calibration.stages.calibrating import calibrate as calibrate
from myocast_plugins.cohorts.explanation.explaining import explain as explain
from myocast_plugins.cohorts.features import features as features
from myocast_plugins.cohorts.features import patient_study as patient_study
from myocast_plugins.cohorts.generation import generate as generate
from myocast_plugins.cohorts.new_patients import predict as predict
from myocast_plugins.cohorts.training import train as train
from myocast_plugins.cohorts.validation import validate as validate
from myocast_plugins.explorer.server import explore as explore
from myocast_plugins.heart.preset_listing import preset as preset
