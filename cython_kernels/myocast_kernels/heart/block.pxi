# A block of hearts that beat together, one in each SIMD lane, stored field by field.
# The structs within a Block hold only Lanes, so that every row starts on a cache line.
# Inside a block the units are cm, mL, mmHg and ms, so no equation needs a conversion factor.

ctypedef float Lanes[LANES]

cdef extern from *:
    const float MMHG_PER_MPA "7500.62f"


cdef enum:
    LEFT, RIGHT


cdef enum:  # the compartments of one side, in the direction of flow
    VEIN, ATRIUM, VENTRICLE, ARTERY


cdef enum:
    INFLOW, OUTFLOW


cdef struct Track:
    # A variable of the BDF2 scheme.
    Lanes now
    Lanes change  # over the last step


cdef inline float extrapolated(Track* z, int i) noexcept nogil:
    return z.now[i] + z.change[i]


cdef inline float carried(Track* z, int i) noexcept nogil:
    """B(z) of the implicit step z = B(z) + c f(z)."""
    return z.now[i] + z.change[i] * 0.33333333


cdef inline void move(Track* z, int i, float value) noexcept nogil:
    z.change[i] = value - z.now[i]
    z.now[i] = value


cdef struct Patch:
    Track stretch, length, contractility  # lambda, Lsc and C
    Lanes am_ref, per_vw, ls_ref, per_ls_ref, per_ls_eiso, lsc0, per_lsc0, sf_act, c1, c3, c4
    Lanes onset, per_tau_r, per_tau_d, per_td
    Lanes shortening  # c v_max: what Lsc loses in a step without load
    Lanes following  # the share of a change in sarcomere length that Lsc follows within a step
    Lanes trial_length, trial_following  # at the extrapolated stretch
    Lanes rest, give  # in a ventricle lambda^2 = rest + give T; in an atrium give is d lambda / dV
    Lanes stress


cdef struct Wall:
    Track height  # x
    Lanes rest_area, compliance  # A0 and kappa, with Lsc held
    Lanes yielding_rest_area, yielding_compliance  # the same with Lsc following
    Lanes stiffness, least_tension, tension, area
    Lanes volume, height_by_volume, height_by_radius
    Lanes by_v, by_y, by_vv, by_vy, by_yy  # derivatives of the elastic energy by cap volume and y


cdef struct Chamber:
    # The pressure, linear in the volume about a trial volume.
    Lanes volume, pressure, elastance
    Lanes per_closing_volume


cdef struct Valve:
    Track jet_drop  # the drop, kept from step to step only where there is an orifice
    Lanes drop  # of pressure, in the forward direction
    Lanes forward, backward  # conductances in this step
    Lanes resistance, leak_conductance  # the linear parts
    Lanes per_open_area, leak_area  # the orifices
    Lanes backflow


cdef struct Side:
    # Vein, atrium, ventricle and artery. `flow` is what leaves each of them.
    Track volume[4]
    Lanes pressure[4]
    Lanes flow[4]
    Valve valve[2]
    Chamber atrium, ventricle
    Lanes vein_elastance, artery_elastance, vein_conductance, artery_conductance
    Lanes unloaded_atrium, atrial_wall, half_walls
    Lanes septum_by_volume, radius_by_volume  # how the balance shifts as this ventricle fills
    Lanes source, source_resistance, unfed_pressure, inflow_conductance, outflow_conductance


cdef struct Pericardium:
    Lanes scale  # 2 h over the unloaded radius
    Lanes prestretch, per_unloaded, walls, c1, c3, c4, pressure


cdef struct Block:
    Lanes time, steps_taken, step, c, period
    Track radius  # y
    Wall wall[3]
    Side side[2]
    Lanes cross_elastance, septum_shift, radius_shift
    Pericardium pericardium
    Lanes early_inflow, atrial_inflow
    Patch* patches
    int first[WALLS + 1]  # a wall's patches are first[wall] to first[wall + 1]
    bint enclosed  # whether any heart has had a pericardium
    bint resists_closing, has_orifices  # likewise
    bint has_leak_orifice[4]  # likewise, for each valve
