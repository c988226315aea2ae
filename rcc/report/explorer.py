"""The data of the interactive plot. `explorer.js` draws it with Plotly."""

from typing import Any

import pandas as pd

from rcc.analysis.table import column_or_nan, measured_families
from rcc.report.pictures.robots import VOXEL_NAMES
from rcc.report.topic import Material
from rcc.table import REWARD, competence, score_name
from rcc.tasks.drawing import voxel_colour

_SHAPES = {"o": "circle", "s": "square", "^": "triangle-up", "D": "diamond", "v": "triangle-down"}
"""Plotly's names for Matplotlib's markers."""


def explorer_data(material: Material, family: str | None, first_task: str) -> dict[str, Any] | None:
    """Column by column, which keeps 15,000 designs small. A task is left out if its scores cannot share an axis.

    Competence under the `family` goes up the plot, or without one, reward.
    """
    rows, declarations, score = material.rows, material.declarations, competence(family) if family else REWARD
    others = [competence(other) for other in measured_families(rows) if other != family]
    columns, tasks = [*dict.fromkeys([score, *others, REWARD])], []
    for task, ours in rows.groupby("task"):
        if column_or_nan(ours, score).count() and declarations.is_uniform(ours, score):
            arms = [_arm(arm, material, designs, columns) for arm, designs in ours.groupby("arm")]
            has_reward = family and ours[REWARD].count() and declarations.is_uniform(ours, REWARD)
            axes = ["reward", "generation"] if has_reward else ["generation"]
            mostly_trained = ours[REWARD].notna().mean() > 0.5
            tasks.append({"name": task, "arms": arms, "axes": axes if mostly_trained else axes[::-1]})
    if not tasks:
        return None
    tasks.sort(key=lambda task: task["name"] != first_task)
    return {
        "scores": [score_name(column) for column in columns],
        # Plotly reads tags in its labels, so a user's name for a family stays out of this one.
        "upwards": "competence (mean of restarts)" if family else "task reward",
        "tasks": tasks,
        "voxels": {
            int(kind): {"name": name, "colour": f"rgb{voxel_colour(kind)}"} for kind, name in VOXEL_NAMES.items()
        },
    }


def _arm(name: str, material: Material, rows: pd.DataFrame, columns: list[str]) -> dict[str, Any]:
    return {
        "name": name,
        "colour": material.colours[name],
        "shape": _SHAPES[material.marker(name)],
        **{column: rows[column].tolist() for column in ("design", "body", "cuts")},
        "seed": rows["seed"].astype(str).tolist(),  # JavaScript would round a large one
        "generation": _numbers(rows["generation"]),
        "reward": _numbers(rows[REWARD]),
        "scores": [_numbers(column_or_nan(rows, column)) for column in columns],
    }


def _numbers(values: pd.Series) -> list[float | None]:
    return [None if pd.isna(value) else round(value, 4) for value in values.tolist()]
