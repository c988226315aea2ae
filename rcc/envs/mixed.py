"""Rollouts of different bodies as one batch, padded to the largest, for a controller that the bodies share."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rcc.basics.errors import InputError, located
from rcc.tasks.batch import Batch, Indices, Step
from rcc.tasks.environment import Environment
from rcc.tasks.rollout import Floats
from rcc.values.body import Body, as_body


class _Group(NamedTuple):
    batch: Batch
    actuators: int


class MixedBatch:
    """The part of `Batch` that a vector environment uses. Rollouts of equal bodies share an engine call."""

    def __init__(self, environment: Environment, bodies: Sequence[Body]) -> None:
        numbers: dict[Body, int] = {}
        self._group_of = np.array([numbers.setdefault(body, len(numbers)) for body in bodies])
        self._slot_of = np.empty(len(bodies), np.int64)
        self._groups = []
        for body, number in numbers.items():
            members = np.flatnonzero(self._group_of == number)
            self._slot_of[members] = np.arange(len(members))
            with located(f"body {body.text}"):
                self._groups.append(_Group(environment.open(body, len(members)), body.actuator_count))
        self.observation_sizes = [self._groups[number].batch.observation_size for number in self._group_of]
        self.observation_size = max(self.observation_sizes)

    def place_of(self, index: int) -> tuple[Batch, int]:
        return self._groups[self._group_of[index]].batch, int(self._slot_of[index])

    def reset(self, which: Indices, seeds: Sequence[int]) -> None:
        for group, rows, slots in self._split(which):
            group.batch.reset(slots, [seeds[row] for row in rows])

    def step(self, which: Indices, actions: Floats) -> Step:
        whole = Step(np.zeros(len(which)), *np.zeros((3, len(which)), bool))
        for group, rows, slots in self._split(which):
            for column, part in zip(whole, group.batch.step(slots, actions[rows, : group.actuators]), strict=True):
                column[rows] = part
        return whole

    def observe(self, which: Indices) -> Floats:
        padded = np.zeros((len(which), self.observation_size))
        for group, rows, slots in self._split(which):
            padded[rows, : group.batch.observation_size] = group.batch.observe(slots)
        return padded

    def _split(self, which: Indices) -> Iterator[tuple[_Group, Indices, Indices]]:
        numbers = self._group_of[which]
        for number in np.unique(numbers):
            rows = np.flatnonzero(numbers == number)
            yield self._groups[number], rows, self._slot_of[which[rows]]


def one_for_each(given: Any, num_envs: int) -> list[Body]:
    """Each body gets an equal share of the environments. Gymnasium's default of one stands for one each."""
    if isinstance(given, Body | str) or not np.iterable(given) or not (items := list(given)):
        raise InputError(f"bodies is {given!r:.60}; give a list of rcc.Body or of grids")
    if num_envs != 1 and num_envs % len(items):
        raise InputError(f"{num_envs} environments cannot be shared equally by {len(items)} bodies; give a multiple")
    bodies = []
    for number, item in enumerate(items, start=1):
        with located(f"body {number}"):
            bodies += [as_body(item)] * max(1, num_envs // len(items))
    return bodies


def mask(sizes: Sequence[int]) -> NDArray[np.bool_]:
    """A row for each size, true in its first so many places."""
    return np.arange(max(sizes)) < np.array(sizes)[:, None]
