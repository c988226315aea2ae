"""Every bar that a verdict is held to, fixed before the data. Light enough for `rcc --help`."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, get_args

from pydantic import Field

from rcc.analysis.results import Unsupported
from rcc.basics.validation import Number, Whole, check_fields

_Share = Annotated[Number, Field(strict=True, ge=0.0, le=1.0)]
_Return = Annotated[Number, Field(strict=True, gt=0.0)]
_RETURN_BARS = ("competence_floor", "retention_floor")
"""The thresholds that are returns, and whose defaults therefore suit only the tasks on a walker's scale."""


@dataclass(frozen=True)
class Thresholds:
    """The paper's values, except where a field says that the paper gives none."""

    band: _Share = 0.05
    """A design is in the band when its reward is at least best - band * |best|."""
    icc_floor: _Share = 0.80
    """The least ICC(2,k) of a reliable score."""
    convergence_gain: _Share = 0.05
    """Doubling the budget must raise the median design by less than this share of the score range."""
    convergence_rho: _Share = 0.90
    """The least Spearman correlation between the scores at Q and at 2Q."""
    family_agreement: _Share = 0.70
    """The least Spearman correlation between C2 and C2x."""
    win_share: _Share = 0.80
    """The share of paired searches that an arm must win: 4 of 5."""
    pairs_needed: Annotated[Whole, Field(ge=2)] = 5
    """The design experiment gives no verdict on fewer paired searches."""
    noninferiority_margin: Annotated[Number, Field(strict=True, ge=0.0, lt=1.0)] = 0.05
    """The share of the reward-only arm's best reward that another arm may lose."""
    matched_reward: _Share = 0.01
    """Two rewards match when they differ by at most this share of the larger magnitude."""
    competence_floor: _Return = 0.5
    """A design under this competence hardly moves."""
    floor_share: _Share = 0.5
    """A score discriminates when less than this share of designs is under that. The paper gives none."""
    retention_floor: _Return = 0.5
    """A ratio is undefined where its denominator is nearer to zero than this."""
    reward_ceiling: _Share = 0.01
    """A design within this share of the best reward seen on its task is near the best. The paper gives none."""
    significance: Annotated[Number, Field(strict=True, gt=0.0, lt=1.0)] = 0.05
    """The level of every test."""
    floors_set: tuple[str, ...] = ()
    """The bars on returns that the user set, and that therefore apply to every task. `changed` keeps this."""

    def __post_init__(self) -> None:
        check_fields(self)

    def changed(self, values: Mapping[str, Any]) -> "Thresholds":
        """These thresholds, with the values that a user gave by name."""
        floors_set = tuple(name for name in _RETURN_BARS if name in values or name in self.floors_set)
        return replace(self, **values, floors_set=floors_set)

    def bar_fits(self, bar: str, task: str) -> bool:
        """Whether `competence_floor` or `retention_floor` means anything on the task."""
        from rcc.tasks.catalogue import has_walker_scale

        is_the_users = bar in self.floors_set or getattr(self, bar) != getattr(Thresholds, bar)
        return is_the_users or has_walker_scale(task)

    def require_bar(self, bar: str, task: str) -> None:
        """Stop a statistic that would rest on a bar that does not fit the task."""
        if not self.bar_fits(bar, task):
            raise Unsupported(
                f"the {bar} of {getattr(self, bar):g} suits a walker's returns, and those of {task} may have "
                f"another scale; set your own with --thresholds {bar}=X"
            )

    def band_edge(self, best_reward: float) -> float:
        """The lowest reward inside the band under `best_reward`."""
        return best_reward - self.band * abs(best_reward)


SETTABLE: dict[str, Any] = {
    field.name: get_args(field.type)[0] for field in fields(Thresholds) if field.name != "floors_set"
}
"""The names that users may set, with their types."""
