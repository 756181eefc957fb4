# One time step of every heart in a block: BDF2, linearly implicit about the extrapolated state.

cdef void take_step(Block* b) noexcept nogil:
    cdef int i, k, wall, side
    for i in range(LANES):
        b.steps_taken[i] += 1
        b.time[i] = b.steps_taken[i] * b.step[i]

    for k in range(b.first[WALLS]):
        activate(b, &b.patches[k])
    for wall in range(LA):
        clear_wall(&b.wall[wall])
        for k in range(b.first[wall], b.first[wall + 1]):
            add_patch(&b.wall[wall], &b.patches[k])
    for wall in range(LA):
        load_wall(b, &b.wall[wall])
    for side in range(2):
        load_atrium(&b.side[side], atrial_patch(b, side))
    balance(b)
    if b.enclosed:
        enclose(b)

    if b.resists_closing:
        for side in range(2):
            resist_closing(&b.side[side].atrium)
            resist_closing(&b.side[side].ventricle)
    if b.has_orifices:
        for k in range(4):
            set_orifices(valve_at(b, k), b.has_leak_orifice[k])
    for side in range(2):
        set_valves(b, &b.side[side])
    couple_ventricles(b)
    circulate(b, &b.side[LEFT], &b.side[RIGHT])
    circulate(b, &b.side[RIGHT], &b.side[LEFT])
    if b.has_orifices:
        for k in range(4):
            keep_drop(valve_at(b, k))

    rebalance(b)
    for side in range(2):
        stretch_atrium(&b.side[side], atrial_patch(b, side))
    for wall in range(LA):
        for k in range(b.first[wall], b.first[wall + 1]):
            stretch_patch(&b.wall[wall], &b.patches[k])


cdef inline Patch* atrial_patch(Block* b, int side) noexcept nogil:
    return &b.patches[b.first[LA + side]]
