"""Whether bodies keep their order when their gaits are searched anew under other physics."""

from dataclasses import dataclass

import pandas as pd

from rcc.analysis.results import Estimate, Maybe
from rcc.analysis.statistics import correlation

CONTROL = "nothing changed"
"""The condition that shows how far a new search alone reorders the bodies."""


@dataclass(frozen=True)
class Reordering:
    condition: str
    rho: Maybe[Estimate]
    """Spearman's, with the scores as declared."""
    median: float
    rollouts: int
    unstable: int


@dataclass(frozen=True)
class OtherPhysics:
    task: str
    designs: int
    median: float
    """Of the scores as declared."""
    control: Reordering
    changes: tuple[Reordering, ...]


def other_physics(task: str, remeasured: pd.DataFrame) -> OtherPhysics:
    """`remeasured` has a row for each (design, condition), with its `value` and the design's `nominal` score."""
    found = {
        condition: Reordering(
            condition,
            correlation(rows["nominal"], rows["value"], rows["lineage"]),
            float(rows["value"].median()),
            int(rows["rollouts"].sum()),
            int(rows["unstable"].sum()),
        )
        for condition, rows in remeasured.groupby("condition", sort=False)
    }
    nominal, control = remeasured.groupby("design")["nominal"].first(), found.pop(CONTROL)
    return OtherPhysics(task, len(nominal), float(nominal.median()), control, tuple(found.values()))
