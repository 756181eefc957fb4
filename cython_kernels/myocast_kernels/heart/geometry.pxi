# The unloaded heart, and a first guess at the beating one.

cdef struct Unloaded:
    float area[WALLS]  # of the midwall, in cm^2
    float wall[WALLS]  # volume, in mL
    float height[3]
    float radius
    float cavity[2][2]  # atrium and ventricle of each side


cdef Unloaded unloaded(Parameters* given, int* first) noexcept nogil:
    """Every wall at its reference area, with the left ventricle a sphere."""
    cdef Unloaded u
    cdef int wall, k
    cdef float[3] cap
    cdef Material* material = materials(given)
    for wall in range(WALLS):
        u.area[wall] = u.wall[wall] = 0
        for k in range(first[wall], first[wall + 1]):
            u.area[wall] += 0.01 * material[k].am_ref
            u.wall[wall] += 0.001 * material[k].vw
    cdef float disc = smaller(u.area[LFW] * u.area[SW] / (u.area[LFW] + u.area[SW]), 0.9 * u.area[RFW])
    u.radius = sqrtf(disc / PI)
    for wall in range(3):
        u.height[wall] = sqrtf((u.area[wall] - disc) / PI) * (-1 if wall == LFW else 1)
        cap[wall] = cap_volume(u.height[wall], u.radius)
    u.cavity[LEFT][0] = sphere_volume(u.area[LA]) - 0.5 * u.wall[LA]
    u.cavity[RIGHT][0] = sphere_volume(u.area[RA]) - 0.5 * u.wall[RA]
    u.cavity[LEFT][1] = cap[SW] - cap[LFW] - 0.5 * (u.wall[LFW] + u.wall[SW])
    u.cavity[RIGHT][1] = cap[RFW] - cap[SW] - 0.5 * (u.wall[RFW] + u.wall[SW])
    return u


cdef void guess_state(Heart* heart, Shape* shape, int* first) noexcept nogil:
    """A relaxed heart near its unloaded size, and the rest of the blood where a typical flow would put it."""
    cdef Parameters* given = heart.given
    cdef Material* material = materials(given)
    cdef Unloaded u = unloaded(given, first)
    cdef float* state = heart.state
    cdef int k, side
    memset(state, 0, 2 * shape.tracks * sizeof(float))
    for k in range(3):
        state[HEIGHT_TRACKS + k] = u.height[k]
    state[RADIUS_TRACK] = u.radius
    for k in range(first[WALLS]):
        state[PATCH_TRACKS + 3 * k] = 1
        state[PATCH_TRACKS + 3 * k + 1] = material[k].ls_ref - material[k].ls_eiso
    cdef float blood = given.sbv
    for side in range(2):
        state[4 * side + ATRIUM] = u.cavity[side][0]
        state[4 * side + VENTRICLE] = u.cavity[side][1]
        blood -= u.cavity[side][0] + u.cavity[side][1]

    # Each vessel's volume for a unit flow, with venous pressures that rise with the load. Only speed depends on it.
    cdef float systemic_veins = 3 * given.rtv + pick(isinf(given.tva), 0, 0.04 * given.ras + given.rvs)
    cdef float pulmonary_veins = 12 * given.rmv * (1 + 0.1 * given.ras / given.rmvb) + 0.08 * given.ras
    cdef float[4] share = [given.cvp * pulmonary_veins, given.cas * (given.ras + systemic_veins),
                           given.cvs * systemic_veins, given.cap * (given.rap + pulmonary_veins)]
    for k in range(4):
        state[4 * (k // 2) + ARTERY * (k % 2)] = blood * share[k] / (share[0] + share[1] + share[2] + share[3])
