"""Compiles the rules of a built-in task into one loop over rollouts. Each class is compiled when it is first used."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba.extending import register_jitable

from rcc.engine.compilation import cached, inlined
from rcc.tasks.readings import RULES, Moment
from rcc.tasks.rollout import Floats

FACTS = Moment._fields[:-1]


def settings_of(task: Any) -> Any:
    values = [getattr(task, name) for name in task._ruled_by]
    record = tuple(np.nan if value is None else value for value in values)
    return np.array([record], [(name, float) for name in task._ruled_by])


@cache
def judge_of(recall: Callable[..., None], verdict: Callable[..., Any]) -> Callable[..., None]:
    while RULES:
        register_jitable(error_model="numpy", _nrt=False)(RULES.pop())

    def judge(
        settings: Any,
        which: Any,
        old_facts: Floats,
        old_memory: Floats,
        facts: Floats,
        memory: Floats,
        remembers: bool,
        rewards: Floats,
        ended: Any,
    ) -> None:
        for slot in range(len(which)):
            rollout = which[slot]
            before, now = _moment(old_facts, old_memory, rollout), _moment(facts, memory, rollout)
            if remembers:
                recall(settings[0], before, now)
            rewards[rollout], ended[rollout] = verdict(settings[0], before, now)

    judge.__qualname__ = verdict.__qualname__
    return cached(judge, recall, verdict)


@inlined
def _moment(facts: Floats, memory: Floats, at: int) -> Moment:
    return Moment(facts[at, 0], facts[at, 1], facts[at, 2], facts[at, 3], facts[at, 4], facts[at, 5], memory[at])
