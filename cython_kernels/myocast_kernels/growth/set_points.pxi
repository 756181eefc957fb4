# Set points: the baseline's measures, or their fading mean.

cdef struct History:
    # A row for each accepted moment: its day, then the Measures of each growing patch. The first is the baseline.
    float* rows
    int count, capacity, width


cdef inline Measures* measures_at(History* history, int row) noexcept nogil:
    return <Measures*> (history.rows + row * history.width + 1)


cdef Measures* add_moment(History* history, float day) except NULL nogil:
    cdef float* rows
    if history.count == history.capacity:
        rows = <float*> realloc(history.rows, (2 * history.capacity + 32) * history.width * sizeof(float))
        if rows == NULL:
            with gil:
                raise MemoryError
        history.rows = rows
        history.capacity = 2 * history.capacity + 32
    history.rows[history.count * history.width] = day
    history.count += 1
    return measures_at(history, history.count - 1)


cdef void set_point(History* history, int patch, float day, float t_mem, Measures* now, Measures* out) noexcept nogil:
    """The mean over the last t_mem days under a triangular weight, with straight lines between the moments."""
    out[0] = measures_at(history, 0)[patch]
    if isinf(t_mem):
        return
    cdef float* baseline = <float*> &measures_at(history, 0)[patch]
    cdef float* later = <float*> now
    cdef float* earlier
    cdef double young = 0  # ages, as shares of t_mem
    cdef double old, mean_share
    cdef int row, k
    for row in reversed(range(1, history.count)):
        old = (day - history.rows[row * history.width]) / t_mem
        if old < 0:  # a report can lie within the last step
            continue
        earlier = <float*> &measures_at(history, row)[patch]
        if old > young + 1e-7:
            mean_share = (weight_integral(old) - weight_integral(young)) / (old - young)
            for k in range(MEASURES):
                (<float*> out)[k] += ((later[k] - baseline[k]) * (mean_share - weight_up_to(young))
                                      + (earlier[k] - baseline[k]) * (weight_up_to(old) - mean_share))
        if old >= 1:
            break
        young, later = old, earlier


cdef inline double weight_up_to(double age) noexcept nogil:
    if age < 0.5:
        return 2 * age * age
    return 1 - 2 * (1 - age) * (1 - age) if age < 1 else 1


cdef inline double weight_integral(double age) noexcept nogil:
    """The integral of weight_up_to from 0."""
    if age < 0.5:
        return 2 * age * age * age / 3
    return age - 0.5 + (2 * (1 - age) * (1 - age) * (1 - age) / 3 if age < 1 else 0)
