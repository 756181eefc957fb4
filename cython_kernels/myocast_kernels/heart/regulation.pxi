# Holding mean arterial pressure with ras, and cardiac output with sbv, by Broyden's method on logarithms.

cdef enum:
    MOST_REGULATIONS = 30


cdef inline float regulated_ras(Heart* heart) noexcept nogil:
    return heart.given.ras * (expf(heart.search.regulator.shift[0]) if heart.given.map_target > 0 else 1)


cdef inline float regulated_sbv(Heart* heart) noexcept nogil:
    return heart.given.sbv * (expf(heart.search.regulator.shift[1]) if heart.given.co_target > 0 else 1)


cdef bint regulate(Heart* heart, float tolerance) noexcept nogil:
    """Move ras and sbv towards the targets. False if the steady beat already meets them."""
    cdef Regulator* r = &heart.search.regulator
    cdef float[2] target = [heart.given.map_target, heart.given.co_target]
    cdef float[2] reached = [heart.readings[MEAN_ARTERIAL], 60 * heart.readings[MEAN_FLOW]]
    cdef float[2] error
    cdef int j, k
    for j in range(2):
        error[j] = logf(larger(reached[j] / target[j], 0.01)) if target[j] > 0 else 0
    if larger(fabsf(error[0]), fabsf(error[1])) <= tolerance:
        return False

    cdef float surprise
    cdef float length2 = r.last_move[0] * r.last_move[0] + r.last_move[1] * r.last_move[1]
    if r.tries and length2 > 1e-5:
        for j in range(2):
            surprise = error[j] - r.last_error[j] - r.slopes[j][0] * r.last_move[0] - r.slopes[j][1] * r.last_move[1]
            for k in range(2):
                r.slopes[j][k] += surprise * r.last_move[k] / length2
    if not (r.slopes[0][0] > 0.02 and r.slopes[1][1] > 0.02 and determinant(r) > 0.005):
        r.slopes[0][0], r.slopes[0][1], r.slopes[1][0], r.slopes[1][1] = 0.6, 0.6, -0.3, 0.6  # of a normal heart

    for j in range(2):
        if target[0] > 0 and target[1] > 0:
            r.last_move[j] = (r.slopes[j][1 - j] * error[1 - j] - r.slopes[1 - j][1 - j] * error[j]) / determinant(r)
        else:
            r.last_move[j] = -error[j] / r.slopes[j][j]
    cdef float damping = larger(1, larger(fabsf(r.last_move[0]), fabsf(r.last_move[1])) / 0.3)
    for j in range(2):
        r.last_move[j] /= damping
        r.shift[j] += r.last_move[j]
        r.last_error[j] = error[j]
    r.tries += 1
    if r.tries > MOST_REGULATIONS or larger(fabsf(r.shift[0]), fabsf(r.shift[1])) > 3:
        heart.search.status = TARGETS_OUT_OF_REACH
    return True


cdef inline float determinant(Regulator* r) noexcept nogil:
    return r.slopes[0][0] * r.slopes[1][1] - r.slopes[0][1] * r.slopes[1][0]
