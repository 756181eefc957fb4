# Anderson mixing of beats. The venous pools settle over tens of beats; this jumps to where they are heading.
# The history holds differences only, so it still serves after the step, a parameter or the heart's size has changed.

cdef void mix(Heart* heart, Shape* shape, float* residual) noexcept nogil:
    """Replace the state at the end of a beat by a better start for the next."""
    cdef Mixer* mixer = &heart.search.mixer
    cdef int size = 2 * shape.tracks
    cdef int j, k
    cdef float[DEPTH] weights
    cdef float* steps
    if mixer.primed:
        mixer.newest = (mixer.newest + 1) % DEPTH if mixer.count else 0
        mixer.count = min(mixer.count + 1, <int> DEPTH)
        steps = heart.image_steps + mixer.newest * size
        for k in range(size):
            steps[k] = heart.state[k] - heart.last_image[k]
        for k in range(VOLUMES):
            mixer.residual_steps[mixer.newest][k] = residual[k] - mixer.last_residual[k]
    mixer.primed = True
    memcpy(mixer.last_residual, residual, sizeof(mixer.last_residual))
    memcpy(heart.last_image, heart.state, size * sizeof(float))

    fit_weights(mixer, residual, weights)
    for j in range(mixer.count):
        steps = heart.image_steps + j * size
        for k in range(size):
            heart.state[k] -= weights[j] * steps[k]

    cdef float excess = 0
    for k in range(PATCH_TRACKS, shape.tracks, 3):
        excess = larger(excess, fabsf(heart.state[k] - heart.last_image[k]))
    excess *= (1 + heart.search.level) / 0.05
    if excess > 1:  # a longer jump in stretch leaves the range in which the beats are near linear
        for k in range(size):
            heart.state[k] = heart.last_image[k] + (heart.state[k] - heart.last_image[k]) / excess


cdef void fit_weights(Mixer* mixer, float* residual, float* weights) noexcept nogil:
    """Ridge regression of the residual on its past steps, trusting older steps less."""
    cdef double[DEPTH][DEPTH + 1] normal
    cdef int j, k, m
    cdef int n = mixer.count
    cdef double factor
    for j in range(n):
        for k in range(j, n):
            normal[j][k] = dot(mixer.residual_steps[j], mixer.residual_steps[k])
        normal[j][n] = dot(mixer.residual_steps[j], residual)
        normal[j][j] = normal[j][j] * (1.001 + 0.01 * ((mixer.newest - j + DEPTH) % DEPTH)) + 1e-30
    for j in range(n):
        for k in range(j + 1, n):
            factor = normal[j][k] / normal[j][j]
            for m in range(k, n + 1):
                normal[k][m] -= factor * normal[j][m]
    for j in reversed(range(n)):
        for k in range(j + 1, n):
            normal[j][n] -= normal[j][k] * weights[k]
        weights[j] = normal[j][n] / normal[j][j]


cdef inline double dot(float* a, float* b) noexcept nogil:
    cdef int k
    cdef double total = 0
    for k in range(VOLUMES):
        total += <double> a[k] * b[k]
    return total
