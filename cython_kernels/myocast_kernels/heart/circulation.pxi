# The circulation: an implicit step of the eight volumes, with the vessels at their extrapolated pressures.

cdef inline float conductance(float drop, float forward, float backward) noexcept nogil:
    return pick(drop > 0, forward, backward)


cdef inline float carried_pressure(Block* b, Chamber* chamber, Track* volume, int i) noexcept nogil:
    """A chamber's pressure if nothing flowed in this step."""
    return (chamber.pressure[i] + b.pericardium.pressure[i]
            + chamber.elastance[i] * (carried(volume, i) - chamber.volume[i]))


cdef void set_valves(Block* b, Side* s) noexcept nogil:
    """Reduce vein and atrium to one source of pressure behind a resistance, and decide which valves are open.

    The ventricle's net inflow falls as its pressure rises. So a valve is open if the step's equation, tried at the
    pressure on the valve's far side, errs in the matching direction.
    """
    cdef Valve* inflow = &s.valve[INFLOW]
    cdef Valve* outflow = &s.valve[OUTFLOW]
    cdef int i
    cdef float vein, artery, atrium, stiffness, source, resistance, unfed, gap, bypass, drop, through
    for i in range(LANES):
        vein = s.pressure[VEIN][i] = extrapolated(&s.volume[VEIN], i) * s.vein_elastance[i]
        artery = s.pressure[ARTERY][i] = extrapolated(&s.volume[ARTERY], i) * s.artery_elastance[i]
        atrium = carried_pressure(b, &s.atrium, &s.volume[ATRIUM], i)
        stiffness = b.c[i] * s.atrium.elastance[i]
        resistance = s.source_resistance[i] = stiffness / (1 + stiffness * s.vein_conductance[i])
        source = s.source[i] = atrium + resistance * s.vein_conductance[i] * (vein - atrium)

        unfed = s.unfed_pressure[i] = carried_pressure(b, &s.ventricle, &s.volume[VENTRICLE], i)
        stiffness = b.c[i] * s.ventricle.elastance[i]
        gap = source - artery
        bypass = gap * conductance(gap, outflow.forward[i], outflow.backward[i])
        through = conductance(source - unfed + stiffness * bypass, inflow.forward[i], inflow.backward[i])
        s.inflow_conductance[i] = through / (1 + through * resistance)
        through = conductance(gap, inflow.forward[i], inflow.backward[i])
        drop = (unfed - artery) * (1 + through * resistance) + stiffness * gap * through
        s.outflow_conductance[i] = conductance(drop, outflow.forward[i], outflow.backward[i])


cdef inline float net_inflow(Side* s, int i, float pressure) noexcept nogil:
    return (s.inflow_conductance[i] * (s.source[i] - pressure)
            - s.outflow_conductance[i] * (pressure - s.pressure[ARTERY][i]))


cdef void couple_ventricles(Block* b) noexcept nogil:
    """Both ventricles' pressures: a 2 by 2 system, since each presses on the other through the septum."""
    cdef Side* left = &b.side[LEFT]
    cdef Side* right = &b.side[RIGHT]
    cdef int i
    cdef float ll, rr, lr, unfed_left, unfed_right, into_left, into_right, open_left, open_right
    cdef float rise_left, rise_right, per_det
    for i in range(LANES):
        unfed_left = left.unfed_pressure[i] + b.cross_elastance[i] * carried_excess(right, i)
        unfed_right = right.unfed_pressure[i] + b.cross_elastance[i] * carried_excess(left, i)
        ll = b.c[i] * left.ventricle.elastance[i]
        rr = b.c[i] * right.ventricle.elastance[i]
        lr = b.c[i] * b.cross_elastance[i]
        into_left = net_inflow(left, i, unfed_left)
        into_right = net_inflow(right, i, unfed_right)
        open_left = left.inflow_conductance[i] + left.outflow_conductance[i]
        open_right = right.inflow_conductance[i] + right.outflow_conductance[i]
        rise_left = ll * into_left + lr * into_right
        rise_right = lr * into_left + rr * into_right
        ll = 1 + ll * open_left
        rr = 1 + rr * open_right
        per_det = 1 / (ll * rr - lr * lr * open_left * open_right)
        left.pressure[VENTRICLE][i] = unfed_left + (rr * rise_left - lr * open_right * rise_right) * per_det
        right.pressure[VENTRICLE][i] = unfed_right + (ll * rise_right - lr * open_left * rise_left) * per_det


cdef inline float carried_excess(Side* s, int i) noexcept nogil:
    return carried(&s.volume[VENTRICLE], i) - s.ventricle.volume[i]


cdef inline void fill(Track* volume, int i, float added) noexcept nogil:
    # The 1e-20 keeps a closed chamber's fading change out of the slow subnormal numbers.
    volume.change[i] = volume.change[i] * 0.33333333 + (added + 1e-20)
    volume.now[i] += volume.change[i]


cdef inline float runoff(Side* s, Side* other, int i) noexcept nogil:
    return s.artery_conductance[i] * (s.pressure[ARTERY][i] - other.pressure[VEIN][i])


cdef void circulate(Block* b, Side* s, Side* other) noexcept nogil:
    cdef int i
    cdef float ventricle, atrium, returning, entering, leaving
    for i in range(LANES):
        ventricle = s.pressure[VENTRICLE][i]
        entering = s.flow[ATRIUM][i] = s.inflow_conductance[i] * (s.source[i] - ventricle)
        atrium = s.pressure[ATRIUM][i] = s.source[i] - s.source_resistance[i] * entering
        s.valve[INFLOW].drop[i] = atrium - ventricle
        s.valve[OUTFLOW].drop[i] = ventricle - s.pressure[ARTERY][i]
        leaving = s.flow[VENTRICLE][i] = s.outflow_conductance[i] * s.valve[OUTFLOW].drop[i]
        returning = s.flow[VEIN][i] = s.vein_conductance[i] * (s.pressure[VEIN][i] - atrium)
        s.flow[ARTERY][i] = runoff(s, other, i)
        fill(&s.volume[VEIN], i, b.c[i] * (runoff(other, s, i) - returning))
        fill(&s.volume[ATRIUM], i, b.c[i] * (returning - entering))
        fill(&s.volume[VENTRICLE], i, b.c[i] * (entering - leaving))
        fill(&s.volume[ARTERY], i, b.c[i] * (leaving - s.flow[ARTERY][i]))
