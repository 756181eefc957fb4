# What lasting overload and infarction do to a patch, besides its growth.

cdef struct Muscle:
    # The slow variables of one growing patch.
    Slow length, thickness  # ln theta_f and ln theta_r of its growth
    Slow weakness, fibrosis  # these follow the hypertrophy and the thickening, the marks that a lasting load leaves
    Slow scar  # the share of the patch that has become scar since the baseline


cdef inline Relaxation damage(Parameters* given, Slow* state, float growth, float tau_healing) noexcept nogil:
    cdef float target = larger(growth, 0)
    return Relaxation(target, given.pace / (given.tau_damage if target > state.predicted else tau_healing), 0)


cdef inline Relaxation weakening(Parameters* given, Muscle* muscle, bint in_rv) noexcept nogil:
    """A loaded right ventricle also gains contractility, so its net loss has a factor of its own."""
    cdef float hypertrophy = muscle.length.predicted + muscle.thickness.predicted
    return damage(given, &muscle.weakness, hypertrophy * pick(in_rv, given.rv_weakening, 1), given.tau_recovery)


cdef inline Relaxation fibrosis(Parameters* given, Muscle* muscle) noexcept nogil:
    """Pressure overload stiffens a wall. One that only dilates stays compliant."""
    return damage(given, &muscle.fibrosis, muscle.thickness.predicted, given.tau_softening)


cdef inline Relaxation scarring(Parameters* given, Slow* scar, float infarcted) noexcept nogil:
    """Muscle that is reperfused in time is saved, but a scar stays."""
    return Relaxation(infarcted, given.pace / given.tau_scar if infarcted >= scar.y else 0, 0)


cdef inline float theta_f(Parameters* given, Muscle* muscle) noexcept nogil:
    return expf(muscle.length.predicted) * (1 + given.scar_expansion * muscle.scar.predicted)


cdef inline float theta_r(Parameters* given, Muscle* muscle) noexcept nogil:
    return expf(muscle.thickness.predicted) * (1 - given.scar_thinning * muscle.scar.predicted)


cdef inline float strength(Parameters* given, Muscle* muscle) noexcept nogil:
    """The factor on sf_act."""
    return 1 / (1 + given.weakening * larger(muscle.weakness.predicted, 0))


cdef inline float stiffness(Parameters* given, Muscle* muscle) noexcept nogil:
    """The factor on c4."""
    return 1 + given.stiffening * larger(muscle.fibrosis.predicted, 0) + given.scar_stiffening * muscle.scar.predicted


cdef void remodel(Parameters* given, Muscle* muscle, Material* material, float old_infarct) noexcept nogil:
    cdef float area = theta_f(given, muscle)
    material.am_ref *= area
    material.vw *= area * theta_r(given, muscle)
    material.sf_act *= strength(given, muscle)
    material.c4 *= stiffness(given, muscle)
    if muscle.scar.predicted > 0:
        material.ischemic = clip(old_infarct + muscle.scar.predicted, material.ischemic, 1)
