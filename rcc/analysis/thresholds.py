"""Every bar that a verdict is held to, fixed before the data. Light enough for `rcc --help`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from rcc.analysis.results import Unsupported
from rcc.basics.errors import InputError, require_at_least

_FLOORS = ("competence_floor", "retention_floor")
"""The thresholds that are returns, and whose defaults therefore suit only the tasks on a walker's scale."""


@dataclass(frozen=True)
class Thresholds:
    """The paper's values, except where a field says that the paper gives none."""

    band: float = 0.05
    """A design is in the band when its reward is at least best - band * |best|."""
    icc_floor: float = 0.80
    """The least ICC(2,k) of a reliable score."""
    convergence_gain: float = 0.05
    """Doubling the budget must raise the median design by less than this share of the score range."""
    convergence_rho: float = 0.90
    """The least Spearman correlation between the scores at Q and at 2Q."""
    family_agreement: float = 0.70
    """The least Spearman correlation between C2 and C2x."""
    win_share: float = 0.80
    """The share of paired searches that an arm must win: 4 of 5."""
    pairs_needed: int = 5
    """The design experiment gives no verdict on fewer paired searches."""
    noninferiority_margin: float = 0.05
    """The share of the reward-only arm's best reward that another arm may lose."""
    matched_reward: float = 0.01
    """Two rewards match when they differ by at most this share of the larger magnitude."""
    competence_floor: float = 0.5
    """A design under this competence is at the floor."""
    floor_share: float = 0.5
    """A score discriminates when less than this share of designs is at the floor. The paper gives none."""
    retention_floor: float = 0.5
    """A ratio is undefined where its denominator is nearer to zero than this."""
    reward_ceiling: float = 0.01
    """A design within this share of the best reward seen on its task is near the best. The paper gives none."""
    significance: float = 0.05
    """The level of every test."""
    floors_set: tuple[str, ...] = ()
    """The floors that the user set, and that therefore apply to every task. `changed` keeps this."""

    def __post_init__(self) -> None:
        require_at_least("pairs_needed", self.pairs_needed, 2)
        object.__setattr__(self, "floors_set", tuple(self.floors_set))  # JSON gives a list
        for name in [name for name, kind in SETTABLE.items() if kind is float]:
            value = getattr(self, name)
            is_number = isinstance(value, int | float) and not isinstance(value, bool)
            if name in _FLOORS:
                if not (is_number and 0 < value < math.inf):
                    raise InputError(f"{name} is {value!r}; give a reward above 0")
            elif not (is_number and 0 <= value <= 1):
                raise InputError(f"{name} is {value!r}; give a number from 0 to 1, like 0.05 for 5%")
        if self.significance in (0, 1):
            raise InputError(f"significance is {self.significance!r}; give a level between 0 and 1")
        if self.noninferiority_margin == 1:
            raise InputError("noninferiority_margin is 1, the whole reward; give a smaller share, like 0.05 for 5%")

    def changed(self, values: Mapping[str, Any]) -> "Thresholds":
        """These thresholds, with the values that a user gave by name."""
        floors_set = tuple(name for name in _FLOORS if name in values or name in self.floors_set)
        return replace(self, **values, floors_set=floors_set)

    def floor_fits(self, floor: str, task: str) -> bool:
        """Whether `competence_floor` or `retention_floor` means anything on the task."""
        from rcc.tasks.catalogue import has_walker_scale

        is_the_users = floor in self.floors_set or getattr(self, floor) != getattr(Thresholds, floor)
        return is_the_users or has_walker_scale(task)

    def require_floor(self, floor: str, task: str) -> None:
        """Stop a statistic that would rest on a floor that does not fit the task."""
        if not self.floor_fits(floor, task):
            raise Unsupported(
                f"the {floor} of {getattr(self, floor):g} suits a walker's returns, and those of {task} may have "
                f"another scale; set your own with --thresholds {floor}=X"
            )

    def band_edge(self, best_reward: float) -> float:
        """The lowest reward inside the band under `best_reward`."""
        return best_reward - self.band * abs(best_reward)


SETTABLE: dict[str, Any] = {field.name: field.type for field in fields(Thresholds) if field.name != "floors_set"}
"""The names that users may set, with their types."""
