# A cavity resists closing: below its closing volume, the compressed wall bears part of the muscle's own pressure.

cdef extern from *:
    const float CLOSED_PRESSURE "600.0f"  # mmHg borne at no volume, which is more than any muscle can make


cdef void resist_closing(Chamber* chamber) noexcept nogil:
    cdef int i
    cdef float closed
    for i in range(LANES):
        closed = pick(chamber.per_closing_volume[i] > 0,
                      larger(1 - chamber.volume[i] * chamber.per_closing_volume[i], 0), 0)
        chamber.pressure[i] -= CLOSED_PRESSURE * closed * closed
        chamber.elastance[i] += 2 * CLOSED_PRESSURE * closed * chamber.per_closing_volume[i]
