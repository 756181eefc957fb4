# The whole kernel. It is compiled once for each instruction set, by a .pyx file that sets LANES.

from libc.math cimport (
    INFINITY, NAN, cbrtf, ceilf, copysignf, expf, fabsf, floorf, isfinite, isinf, isnan, logf, powf, sqrtf,
)
from libc.stdlib cimport free, realloc
from libc.string cimport memcmp, memcpy, memset

import numpy as np

include "heart/maths.pxi"
include "heart/parameters.pxi"
include "heart/block.pxi"

include "heart/sarcomere.pxi"
include "heart/wall.pxi"
include "heart/balance.pxi"
include "heart/atrium.pxi"
include "heart/pericardium.pxi"
include "heart/closure.pxi"
include "heart/valves.pxi"
include "heart/circulation.pxi"
include "heart/step.pxi"

include "heart/signals.pxi"
include "heart/probes.pxi"

include "heart/heart.pxi"
include "heart/geometry.pxi"
include "heart/rate.pxi"
include "heart/lanes.pxi"
include "heart/mixing.pxi"
include "heart/regulation.pxi"
include "heart/steady_state.pxi"

include "growth/laws.pxi"
include "growth/set_points.pxi"
include "growth/integrator.pxi"
include "growth/muscle.pxi"
include "growth/compensation.pxi"
include "growth/course.pxi"

include "batch.pxi"
