"""Moves the islands that are awake through one substep. Twins in a lone rollout take the lanes that it leaves idle.

*Twins* are loose objects of the same voxels, such as the blocks of a heap. They differ only in their state, so the
wide kernel can move several as if they were rollouts of one.
"""

from rcc.engine.compilation import inlined, kernel
from rcc.engine.schedule import WIDE_COST
from rcc.engine.simd.lanes import LANES, bits
from rcc.engine.simd.memory import Record, in_lane
from rcc.engine.springs import begin_trials, integrate
from rcc.engine.strain import limit_rigid_strain, limit_strain


@inlined
def move_islands(world: Record, work: Record, wide: Record, is_start: bool) -> None:
    """`wide` is a work area with all lanes, which only twins use."""
    count = 0
    for place in range(world.island_count):
        entry = world.by_shape[place]
        work.twins[count] = entry.island
        count += work.awake[entry.island]
        if count == LANES or entry.is_last:
            if work.lanes == 1 and count > WIDE_COST:
                _move_twins(world, work, wide, count, is_start)
            else:
                for slot in range(count):
                    _move(world, work, world.islands[work.twins[slot]])
            count = 0


@kernel
def _move(world: Record, work: Record, island: Record) -> None:
    integrate(world, work, island)
    limit_strain(work, island)
    limit_rigid_strain(work, island)


@inlined
def _move_twins(world: Record, work: Record, wide: Record, count: int, is_start: bool) -> None:
    """They borrow the first one's points in `wide`, and stay there from the start of a control step to its end."""
    model = world.islands[work.twins[0]]
    shared, size = wide.points[model.free.start], model.free.stop - model.free.start
    if is_start:
        _clear_contacts(shared, size)
    for lane in range(LANES):
        own = in_lane(work.points[world.islands[work.twins[min(lane, count - 1)]].free.start], 0)
        for index in range(size):
            point, copy = own[index], in_lane(shared, lane)[index]
            if bits((point.contact >= 0.0) & (point.contact <= 0.0)) != 0b11:  # few points have any
                copy.contact = point.contact
            if is_start:
                copy.position, copy.velocity = point.position, point.velocity
    for index in range(size):
        begin_trials(shared[index])
    _move(world, wide, model)
    for lane in range(count):
        own = in_lane(work.points[world.islands[work.twins[lane]].free.start], 0)
        for index in range(size):
            point, copy = own[index], in_lane(shared, lane)[index]
            point.previous, point.position, point.velocity = point.position, copy.position, copy.velocity
    _clear_contacts(shared, size)  # the wide kernel, too, counts on finding none but its own


@inlined
def _clear_contacts(points: Record, count: int) -> None:
    for index in range(count):
        points[index].contact = 0.0
