"""The bodies of a generation, each new to its search."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from rcc.basics.errors import InputError
from rcc.values.body import Body, as_body

# Rounds of drawing again before the bodies count as used up.
_ROUNDS = 1000

Draws = Iterator[tuple[Callable[[], Any], str | None]]
"""What makes each body or grid, with the id of its parent."""


def new_bodies(draw: Callable[[int], Draws], count: int, seen: dict[str, Body]) -> dict[Body, str | None]:
    """`count` bodies that are not among those `seen`, with their parents. A draw that is no body is passed over."""
    found: dict[Body, str | None] = {}
    fix = "use a larger shape or mutation rate, or a smaller search"
    for _ in range(_ROUNDS):
        for make, parent in draw(count - len(found)):
            try:
                body = as_body(make())
            except InputError as error:
                fix = f"some draws were no bodies: {error}"
            else:
                if body.id not in seen:
                    found.setdefault(body, parent)
        if len(found) == count:
            return found
    raise InputError(f"the search ran out of new bodies: it needs {count} and found {len(found)}; {fix}")


def mutants(parents: Sequence[Body], mutant_of: Callable[[Body], Any], rng: np.random.Generator, count: int) -> Draws:
    """No parent gets a second child before every other has one."""
    turns = np.concatenate([rng.permutation(len(parents)) for _ in range(math.ceil(count / len(parents)))])
    for at in turns[:count]:
        yield partial(mutant_of, parents[at]), parents[at].id
    rng.random(count)  # unused, but stored searches replay only if they make this draw
