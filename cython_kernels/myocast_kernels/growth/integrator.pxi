# One step of the growth ODE for one multiplier, in y = ln theta, at the price of a single steady state.
#
# The heart is solved once, at a predicted y. The trapezoidal rule is then solved against a rough model of how the
# patch's measures respond to its own growth, which keeps fast laws stable. A law has a kink where its stimulus
# changes sign, so the root is bracketed. Its distance from the prediction is the error estimate.

cdef enum:
    ROOT_TRIALS = 6


cdef struct Multiplier:
    float y, rate  # at the last accepted day
    float slope, bend  # divided differences of y, looking back from there
    float predicted
    float near, far, trial  # corrections to the prediction
    float near_misfit, far_misfit


cdef inline float predict(Multiplier* m, float ahead, float last_step) noexcept nogil:
    return m.y + ahead * (m.slope + (ahead + last_step) * m.bend)


cdef inline float interpolate(Multiplier* m, float back, float last_step) noexcept nogil:
    """y within the last step, never outside its ends: growth that cannot reverse must not seem to."""
    cdef float before = m.y - last_step * m.slope
    return clip(predict(m, -back, last_step), smaller(before, m.y), larger(before, m.y))


cdef inline void restart(Multiplier* m, float rate) noexcept nogil:
    m.rate = m.slope = rate
    m.bend = 0


cdef void respond(Tissue* t, Tissue* predicted, float fibre, float radial) noexcept nogil:
    """A patch after small changes in y. A thicker wall bears less stress, and a longer one is less stretched."""
    cdef Measures* solved = &predicted.now
    t.theta_f = predicted.theta_f * (1 + fibre * (1 + 0.5 * fibre))
    t.theta_r = predicted.theta_r * (1 + radial * (1 + 0.5 * radial))
    cdef float shorter = 1 - 0.05 * fibre
    t.now.stretch = solved.stretch * shorter
    t.now.stress = solved.stress * (1 - 0.85 * radial)
    t.now.work = solved.work - fabsf(solved.work) * 0.8 * (fibre + radial)
    t.now.strain = solved.strain + (solved.strain + 0.5) * 2 * (shorter - 1)
    t.now.radial_strain = solved.radial_strain


cdef void narrow(Multiplier* m, int attempt, float step, float rate, float reach) noexcept nogil:
    """Take the law's rate at m.trial, and choose the next trial."""
    cdef float misfit = (m.y - m.predicted) + 0.5 * step * (m.rate + rate)
    if attempt == 0:
        m.near, m.near_misfit = 0, misfit
        m.trial = clip(misfit, -reach, reach)
        return
    misfit -= m.trial
    if attempt > 1 and (misfit > 0) == (m.near_misfit > 0) and (m.far_misfit > 0) != (misfit > 0):
        m.near, m.near_misfit = m.trial, misfit
    elif attempt == 1 or (m.far_misfit > 0) != (m.near_misfit > 0):
        m.far, m.far_misfit = m.trial, misfit
    m.trial = 0.5 * (m.near + m.far)


cdef inline float correction(Multiplier* m) noexcept nogil:
    if (m.far_misfit > 0) == (m.near_misfit > 0):  # no root in reach, or one just beyond it
        return m.far + m.far_misfit
    return m.near + (m.far - m.near) * m.near_misfit / (m.near_misfit - m.far_misfit)


cdef void accept(Multiplier* m, float step, float last_step) noexcept nogil:
    cdef float y = m.predicted + correction(m)
    cdef float slope = (y - m.y) / step
    m.rate = 2 * slope - m.rate
    m.bend = (slope - m.slope) / (step + last_step)
    m.slope = slope
    m.y = y
