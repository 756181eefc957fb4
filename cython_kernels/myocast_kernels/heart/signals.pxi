# What can be watched during a beat. A signal is a number; each is one row of lanes in the block.

cdef enum:
    # Add 4 * side + compartment to the first three, and 2 * side + valve to DROP and BACKFLOW.
    VOLUME = 0
    PRESSURE = 8
    FLOW = 16
    DROP = 24
    BACKFLOW = 28
    WALL_AREA = 32  # add the wall
    CAP_HEIGHT = 35
    RADIUS = 38
    TIME, PERICARDIAL_PRESSURE, EARLY_INFLOW, ATRIAL_INFLOW
    STRETCH  # add 2 * patch
    STRESS


def signal_names(int patches):
    """The signals' names, in the order of their numbers."""
    compartments = ("vp", "la", "lv", "as", "vs", "ra", "rv", "ap")
    flows = ("vp", "mv", "av", "as", "vs", "tv", "pv", "ap")
    walls = ("lfw", "rfw", "sw")
    return [
        *[f"{quantity}_{compartment}" for quantity in "Vp" for compartment in compartments],
        *[f"q_{name}" for name in flows],
        *[f"{quantity}_{valve}" for quantity in ("drop", "backflow") for valve in VALVES],
        *[f"{quantity}_{wall}" for quantity in ("area", "height") for wall in walls],
        "radius", "time", "p_pericardium", "early_inflow", "atrial_inflow",
        *[f"{quantity}_{patch}" for patch in range(patches) for quantity in ("stretch", "stress")],
    ]


VALVES = ("mv", "av", "tv", "pv")


cdef inline Valve* valve_at(Block* b, int valve) noexcept nogil:
    return &b.side[valve // 2].valve[valve % 2]


cdef float* signal_row(Block* b, int signal) noexcept nogil:
    cdef Side* s = &b.side[signal // 4 % 2]
    if signal < PRESSURE:
        return s.volume[signal % 4].now
    if signal < FLOW:
        return s.pressure[signal % 4]
    if signal < DROP:
        return s.flow[signal % 4]
    if signal < BACKFLOW:
        return valve_at(b, signal - DROP).drop
    if signal < WALL_AREA:
        return valve_at(b, signal - BACKFLOW).backflow
    if signal < CAP_HEIGHT:
        return b.wall[signal - WALL_AREA].area
    if signal < RADIUS:
        return b.wall[signal - CAP_HEIGHT].height.now
    if signal == RADIUS:
        return b.radius.now
    if signal == TIME:
        return b.time
    if signal == PERICARDIAL_PRESSURE:
        return b.pericardium.pressure
    if signal < STRETCH:
        return &b.early_inflow[0] if signal == EARLY_INFLOW else &b.atrial_inflow[0]
    cdef Patch* p = &b.patches[(signal - STRETCH) // 2]
    return &p.stress[0] if (signal - STRETCH) % 2 else &p.stretch.now[0]


cdef inline bint is_derived(int signal) noexcept nogil:
    """Whether the step itself has no use for a signal, so that it is computed only when watched."""
    if signal >= STRETCH:
        return (signal - STRETCH) % 2
    return BACKFLOW <= signal < WALL_AREA or signal >= EARLY_INFLOW


cdef void derive(Block* b, int signal) noexcept nogil:
    cdef int i
    cdef Valve* valve
    if signal >= STRETCH:
        measure_stress(&b.patches[(signal - STRETCH) // 2])
    elif signal >= EARLY_INFLOW:
        split_mitral_inflow(b, atrial_patch(b, LEFT))
    else:
        valve = valve_at(b, signal - BACKFLOW)
        for i in range(LANES):
            valve.backflow[i] = larger(-valve.drop[i], 0) * valve.backward[i]


cdef void split_mitral_inflow(Block* b, Patch* atrium) noexcept nogil:
    """The A wave is the inflow within 2 tad of the atrium's activation, and the E wave is the rest."""
    cdef int i
    cdef float since, inflow
    for i in range(LANES):
        since = b.time[i] - atrium.onset[i]
        since += pick(since < 0, b.period[i], 0)
        inflow = b.side[LEFT].flow[ATRIUM][i]
        b.atrial_inflow[i] = pick(since * atrium.per_tau_d[i] < 2 * atrium.per_td[i], inflow, 0)
        b.early_inflow[i] = inflow - b.atrial_inflow[i]
