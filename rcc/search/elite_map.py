"""The elite map of MAP-Elites: a grid over two axes, with the best design found in each cell.

It is a function of a search's rows, so a report builds the same one again from a design table.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rcc.basics.errors import InputError, unknown
from rcc.options import defaults, groups
from rcc.search.objectives import Scalar
from rcc.table import REWARD, competence, is_main_score
from rcc.values.body import Body
from rcc.values.geometry import Geometry, geometry_of

_USUAL_CELLS = 8
MAX_CELLS = 50
_FORM = "write each as name, name:cells, name:low:high or name:low:high:cells"


@dataclass(frozen=True)
class Axis:
    name: str
    """A geometric feature, or a score's column."""
    span: tuple[float, float] | None
    """None for a score that spans the designs so far. A design beyond the span goes to the nearest cell."""
    cells: int

    def __str__(self) -> str:
        """As `--axes` takes it, with no digit lost."""
        ends = [repr(float(end)).removesuffix(".0") for end in self.span or ()]
        return ":".join([self.name, *ends, str(self.cells)])

    def values(self, rows: pd.DataFrame) -> np.ndarray:
        if self.name in Geometry._fields:
            return np.array([getattr(_geometry(text), self.name) for text in rows["body"]], dtype=float)
        return rows.reindex(columns=[self.name]).to_numpy(float)[:, 0]

    def spanning(self, values: np.ndarray) -> "Axis":
        low, high = float(values.min()), float(values.max())
        return replace(self, span=self.span or ((low, high) if high - low > 1e-3 else (low - 0.5, high + 0.5)))


@dataclass(frozen=True)
class Elite:
    cell: tuple[int, int]
    """Along each axis, from 0."""
    design: str
    body: str
    quality: float
    """The objective's value."""


@dataclass(frozen=True)
class EliteMap:
    axes: tuple[Axis, ...]
    """Each with its span."""
    elites: tuple[Elite, ...]
    """The best first."""
    coverage: float
    """The share of the cells that hold a design."""
    qd_score: float
    """The sum of the elites' qualities."""


def elite_map_of(rows: pd.DataFrame, axes: Sequence[Axis], objective: Scalar) -> EliteMap | None:
    """None if no row has its scores. Of equal designs in a cell, the one with the first id stays."""
    from ribs.archives import GridArchive  # takes seconds to load

    rows = objective.scored(rows).sort_values("design")
    measures = np.column_stack([axis.values(rows) for axis in axes])
    is_placed = np.isfinite(measures).all(axis=1)
    if not is_placed.any():
        return None
    rows, measures = rows[is_placed], measures[is_placed]
    spanned = tuple(axis.spanning(values) for axis, values in zip(axes, measures.T, strict=True))
    grid = GridArchive(solution_dim=1, dims=[axis.cells for axis in spanned], ranges=[axis.span for axis in spanned])
    positions = np.arange(len(rows))[:, None]
    grid.add(positions, objective.values(rows, rows), measures)
    held = grid.data()
    kept = rows.iloc[held["solution"][:, 0].astype(int)]
    cells = map(tuple, grid.int_to_grid_index(held["index"]).tolist())
    elites = map(Elite, cells, kept["design"], kept["body"], held["objective"].tolist())
    best_first = tuple(sorted(elites, key=lambda elite: (-elite.quality, elite.design)))
    return EliteMap(spanned, best_first, float(grid.stats.coverage), float(grid.stats.qd_score))


def parse_axes(text: str, family: str = groups.FAMILY, shape: tuple[int, int] = defaults.SHAPE) -> tuple[Axis, ...]:
    """The two axes of `--axes`. `family` is the one that plain "competence" means."""
    axes = tuple(_axis(part.strip(), family, shape) for part in text.split(","))
    if len(axes) != 2 or axes[0].name == axes[1].name:
        raise InputError(f"the axes are {text!r}; give two different ones, like {groups.AXES}")
    return axes


def axes_text(axes: Sequence[Axis]) -> str:
    return ",".join(map(str, axes))


def _axis(text: str, family: str, shape: tuple[int, int]) -> Axis:
    word, *numbers = text.split(":")
    name = {"reward": REWARD, "competence": competence(family)}.get(word, word)
    if name not in Geometry._fields and not is_main_score(name):
        raise unknown("axis", word, ["reward", "competence", *Geometry._fields])
    axis = _whole_axis(name, shape)
    try:
        if len(numbers) % 2:
            axis = replace(axis, cells=int(numbers.pop()))
        if numbers:
            low, high = map(float, numbers)
            axis = replace(axis, span=(low, high))
    except ValueError:
        raise InputError(f"the axis {text!r} cannot be read; {_FORM}") from None
    if axis.span and not 0 < axis.span[1] - axis.span[0] < math.inf:
        raise InputError(f"the axis {text!r} is empty or endless; give a finite low end, and then a higher one")
    if not 1 <= axis.cells <= MAX_CELLS:
        raise InputError(f"the axis {text!r} has {axis.cells} cells; give 1 to {MAX_CELLS}")
    return axis


def _whole_axis(name: str, shape: tuple[int, int]) -> Axis:
    """Over all that a body of this shape can have. A score has no such limits."""
    columns = shape[1]
    if name == "contact_gaps":
        most = (columns - 1) // 2
        return Axis(name, (-0.5, most + 0.5), most + 1)
    # No spread in a unit square exceeds half of its diagonal.
    highest = {"actuator_spread": 0.71, "aspect_ratio": columns}.get(name, 1)
    return Axis(name, (0, highest) if name in Geometry._fields else None, _USUAL_CELLS)


@functools.lru_cache(maxsize=100_000)
def _geometry(text: str) -> Geometry:
    return geometry_of(Body.from_text(text))
