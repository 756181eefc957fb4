# Growth laws, put together from a stimulus, a response and a direction.

cdef struct Measures:
    # Of one patch over one beat.
    float stretch  # peak lambda
    float stress  # peak sigma, MPa
    float work  # area of the stress-strain loop, MPa
    float strain  # peak (lambda^2 - 1) / 2
    float radial_strain  # peak (lambda^-4 - 1) / 2


cdef enum:
    MEASURES = 5


cdef struct Tissue:
    # What a law sees of one patch, and its answer.
    float day, theta_f, theta_r
    Measures now, set_point
    float rate[2]  # d ln theta_f / dt and d ln theta_r / dt


cdef enum Stimulus:
    NOTHING, PEAK_STRETCH, PEAK_STRESS, WORK, PEAK_STRAIN, RADIAL_STRAIN, EXTRA_STRETCH, RADIAL_STRETCH


cdef enum Response:
    LINEAR  # d theta / dt = (s - turnover ln theta) / tau
    HILL  # d ln theta / dt = fgmax H(s)
    TIMED_HILL  # d theta / dt = H(s) / tau


cdef enum Direction:
    TRANSVERSE  # each multiplier has its own stimulus
    VOLUMETRIC  # the fibre's stimulus drives the volume, which grows alike in all directions
    PROPORTIONAL  # the radial rate is fr_ratio / 2 times the fibre's


STIMULI = ("nothing", "stretch", "stress", "work", "strain", "radial_strain", "extra_stretch", "radial_stretch")
RESPONSES = ("linear", "hill", "timed_hill")
DIRECTIONS = ("transverse", "volumetric", "proportional")


cdef struct Law:
    Stimulus fibre, radial
    Direction direction
    Response response
    bint limited


cdef float stimulus(Stimulus kind, Tissue* t) noexcept nogil:
    if kind == PEAK_STRETCH:
        return (t.now.stretch - t.set_point.stretch) / t.set_point.stretch
    if kind == PEAK_STRESS:
        return (t.now.stress - t.set_point.stress) / fabsf(t.set_point.stress)
    if kind == WORK:  # an early patch can do negative work, and more work must still mean growth
        return (t.now.work - t.set_point.work) / fabsf(t.set_point.work)
    if kind == PEAK_STRAIN:
        return t.now.strain - t.set_point.strain
    if kind == RADIAL_STRAIN:
        return t.set_point.radial_strain - t.now.radial_strain
    if kind == EXTRA_STRETCH:
        return t.now.stretch - t.set_point.stretch
    if kind == RADIAL_STRETCH:
        return sqrtf(2 * t.set_point.radial_strain + 1) - sqrtf(2 * t.now.radial_strain + 1)
    return 0


cdef inline float power(float base, float exponent) noexcept nogil:
    return base * base if exponent == 2 else powf(base, exponent)


cdef inline float limiter(float theta, float lowest, float highest, float gamma) noexcept nogil:
    cdef float limit = highest if theta >= 1 else lowest
    cdef float room = (limit - theta) / (limit - 1)
    return power(room, gamma) if room > 0 else 0


cdef inline float hill(float s, float n, float s50) noexcept nogil:
    return copysignf(1 / (1 + power(s50 / fabsf(s), n)), s)


cdef struct Constants:
    # Of one axis and one sign of the stimulus.
    float tau, fgmax, n, s50, lowest, highest


cdef Constants constants(Parameters* p, int axis, bint grows) noexcept nogil:
    if axis == 0 and grows:
        return Constants(p.tau_f_plus, p.fgmax_f_plus, p.n_f_plus, p.s50_f_plus, p.theta_f_min, p.theta_f_max)
    if axis == 0:
        return Constants(p.tau_f_minus, p.fgmax_f_minus, p.n_f_minus, p.s50_f_minus, p.theta_f_min, p.theta_f_max)
    if grows:
        return Constants(p.tau_r_plus, p.fgmax_r_plus, p.n_r_plus, p.s50_r_plus, p.theta_r_min, p.theta_r_max)
    return Constants(p.tau_r_minus, p.fgmax_r_minus, p.n_r_minus, p.s50_r_minus, p.theta_r_min, p.theta_r_max)


cdef float response(Law* law, Parameters* given, int axis, float s, float theta) noexcept nogil:
    """d ln theta / dt along the fibre (axis 0) or radially (axis 1)."""
    cdef Constants c = constants(given, axis, s >= 0)
    cdef float turnover = given.turnover_r if axis else given.turnover_f
    cdef float drive = s if law.response == LINEAR or s == 0 else hill(s, c.n, c.s50)
    if law.limited:
        drive *= limiter(theta, c.lowest, c.highest, given.gamma)
    if law.response == HILL:
        return c.fgmax * drive
    if law.response == LINEAR and turnover > 0:  # what has grown is broken down again, unless a stimulus upholds it
        drive -= turnover * logf(theta)
    return drive / (constants(given, axis, drive >= 0).tau * theta)


cdef void apply_law(Law* law, Parameters* given, Tissue* t, bint atrial) noexcept nogil:
    cdef float s = stimulus(law.fibre, t) * pick(atrial, given.atrial_growth_f, 1)
    if law.direction == VOLUMETRIC:
        t.rate[1] = response(law, given, 0, s, t.theta_f * t.theta_r) / 3
        t.rate[0] = 2 * t.rate[1]
        return
    if law.response == LINEAR and given.cross_growth > 0:  # or a thickened wall, being less stretched, would shrink
        s += given.cross_growth * logf(t.theta_r)
    t.rate[0] = response(law, given, 0, s, t.theta_f)
    if law.direction == PROPORTIONAL:
        t.rate[1] = 0.5 * given.fr_ratio * t.rate[0]
    else:
        s = stimulus(law.radial, t) * pick(atrial, given.atrial_growth_r, 1)
        t.rate[1] = response(law, given, 1, s, t.theta_r)
