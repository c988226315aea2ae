"""Decides what each rollout of a batch must simulate, and which rollouts share the wide kernel's lanes."""

from typing import Any

from rcc.engine.compilation import entry_point
from rcc.engine.islands import wake_neighbours
from rcc.engine.simd.lanes import LANES
from rcc.engine.simd.memory import Record

WIDE_COST = {4: 2.2, 8: 2.9}[LANES]
"""A step in all lanes takes about as long as this many steps in the narrow kernel."""
MORE_TAPE = -1


@entry_point
def schedule(
    world: Record,
    work: Record,
    which: Any,
    states: Any,
    placements: Any,
    ages: Any,
    awake: Any,
    order: Any,
    scratch: Any,
) -> int:
    """Fill `awake` for `which` rollouts, and `order` with them. Returns how many of its first go wide, and not alone.

    Returns MORE_TAPE if a rollout is at the tape's end, and still follows it. `scratch` is (3, rollouts + 1).
    """
    tape, count, first, islands = work.tape, len(which), world.islands[0].free.stop, world.island_count
    columns, length = world.moving_points - first, tape.length
    weights, costs, ranked = scratch[0], scratch[1], scratch[2]
    for slot in range(count):
        rollout = which[slot]
        age, flags, weight = ages[rollout], awake[rollout], 0
        is_on_tape = 0 <= age <= length and work.placements[placements[rollout]].is_usual
        for island in range(islands):
            flags[island] = island == 0 or not is_on_tape or (age < length and not tape.is_replayable[age])
        for index in range(first, world.moving_points):
            if not flags[world.point_islands[index]]:
                at, differs = 6 * age * columns + index - first, False
                for row in range(6):
                    differs |= states[rollout, row >> 1, row & 1, index] != tape.states[at + row * columns]
                flags[world.point_islands[index]] = differs
        if is_on_tape and age < length:
            wake_neighbours(flags, tape.zones[age * islands], islands)
        for island in range(islands):
            if not flags[island] and age == length:
                return MORE_TAPE
            weight += flags[island] * (world.islands[island].limits.stop - world.islands[island].limits.start)
        place = slot
        while place and weights[place - 1] < weight:
            weights[place], ranked[place], place = weights[place - 1], ranked[place - 1], place - 1
        weights[place], ranked[place] = weight, rollout
    # From the lightest up: the cheapest way to step a rollout and all lighter ones. Lanes pay for their heaviest.
    costs[count] = 0
    for place in range(count - 1, -1, -1):
        together = int(weights[place] * WIDE_COST) + costs[min(place + LANES, count)]
        costs[place] = min(weights[place] + costs[place + 1], together)
    wide = place = 0
    while place < count:
        if costs[place] == weights[place] + costs[place + 1]:
            order[count - 1 - (place - wide)], place = ranked[place], place + 1
        else:
            for _ in range(min(LANES, count - place)):
                order[wide], wide, place = ranked[place], wide + 1, place + 1
    return wide
