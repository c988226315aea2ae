"""Finding, checking and fingerprinting the family that a user names."""

import copy
import re
from collections.abc import Iterator
from numbers import Real
from weakref import WeakKeyDictionary

import numpy as np

from rcc import user_code
from rcc.basics.errors import InputError, unknown
from rcc.basics.identity import content_id
from rcc.competence.drive import action_field, draw_params
from rcc.competence.families import FAMILIES, Family, is_built_in
from rcc.tasks.rollout import Floats
from rcc.user_code.data_files import DataFiles

FamilyLike = str | Family | type[Family]

_DECLARED = ("name", "bounds", "centre", "amplitude", "dt", "positional")
_PROBES = 16
_PROBE_ACTUATORS = 6
_PROBE_STEPS = 500
_PROBE_DECIMALS = 8  # so that another processor's last bits give the same id

_caches: WeakKeyDictionary[type, set[str]] = WeakKeyDictionary()
"""For each class, the dependencies that were seen to change while it ran. They are no part of its id."""


def resolve_family(family: FamilyLike) -> Family:
    """A built-in name, 'module:Name', a subclass of Family or an instance of one."""
    if isinstance(family, str) and family in FAMILIES:
        return FAMILIES[family]
    if isinstance(family, str) and ":" not in family:
        raise unknown("family", family, FAMILIES, f"choose from {', '.join(FAMILIES)}, or give module:Name")
    found = user_code.load(family, "family") if isinstance(family, str) else family
    if isinstance(found, type) and issubclass(found, Family):
        found = _built(found)
    if not isinstance(found, Family):
        raise InputError(f"{family!r} is not a family; subclass rcc.Family")
    if not is_built_in(found):
        _check(found)
    # A result keeps its family, and must not follow what the caller does to the instance afterwards.
    return copy.copy(found)


def with_dt(family: Family, dt: float) -> Family:
    if dt == family.dt:
        return family  # setting an attribute would make a built-in family count as the user's own
    changed = copy.copy(family)
    changed.dt = dt
    return changed


def code_id(family: Family, horizon: int) -> str:
    """An id that changes with anything that changes what a user's family does within `horizon` steps."""
    texts, before = user_code.method_texts(family), user_code.dependencies(family, _DECLARED)
    # The actions stand in for what cannot be followed, such as a file. The weights make their timing count.
    weights = np.random.default_rng(0).random((horizon, 1))
    weighted_means = [(weights * actions).mean(axis=0) for actions in _probe(family, horizon)]
    after = user_code.dependencies(family, _DECLARED)
    caches = _caches.setdefault(type(family), set())
    caches.update(name for name in before | after if before.get(name) != after.get(name))
    files = DataFiles(family, declared=_DECLARED).identity
    if before or caches or files:
        settings = {name: value for name, value in before.items() if name not in caches}
        return content_id("c", [texts, np.round(weighted_means, _PROBE_DECIMALS).tolist(), settings, *files])
    # The text says it all. Stores hold scores under this very id, so its content must stay as it is.
    means = [actions.mean(axis=0) for actions in _probe(family, _PROBE_STEPS)]
    return content_id("c", [texts, np.round(means, _PROBE_DECIMALS).tolist()])


def _probe(family: Family, steps: int) -> Iterator[Floats]:
    """The family's actions at fixed draws of its parameters, on made-up bodies."""
    rng = np.random.default_rng(0)
    for _ in range(_PROBES):
        yield action_field(family, draw_params(family, rng), rng.random((2, _PROBE_ACTUATORS)), steps)


def _built(cls: type[Family]) -> Family:
    try:
        first, second = cls(), cls()
    except Exception as error:  # a user's code
        raise InputError(f"family {cls.name} cannot be built ({user_code.one_line(error)}); fix the class") from error
    if user_code.dependencies(first) != user_code.dependencies(second):
        raise InputError(f"family {cls.name} is different each time that it is built; give its random numbers a seed")
    return first


def _check(family: Family) -> None:
    is_a_name = isinstance(family.name, str) and re.fullmatch(r"[A-Za-z]\w{0,39}", family.name, re.ASCII)
    if not is_a_name or family.name in FAMILIES:
        raise InputError(
            f"{family.name!r} cannot name a family; use up to 40 letters, digits and _, and no built-in name"
        )
    try:
        valid = bool(family.bounds) and all(
            isinstance(name, str) and -np.inf < low < high < np.inf for name, (low, high) in family.bounds.items()
        )
    except (AttributeError, TypeError, ValueError):
        valid = False
    if not valid:
        raise InputError(f"family {family.name} has no valid bounds; write them like {{'f': (0.5, 2.0)}}")
    for name in ("centre", "amplitude", "dt"):
        value = getattr(family, name)
        if not (isinstance(value, Real) and np.isfinite(float(value))):
            raise InputError(f"family {family.name} has {name} = {value!r}; give a finite number")
