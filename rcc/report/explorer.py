"""The data of the interactive plot. `explorer.js` draws it with Plotly."""

from typing import Any

import pandas as pd

from rcc.analysis.table import column_or_nan, measured_families
from rcc.report.pictures.film import VOXEL_NAMES
from rcc.report.topic import Material
from rcc.table import REWARD, competence
from rcc.tasks.drawing import voxel_colour


def explorer_data(material: Material, family: str, first_task: str) -> dict[str, Any]:
    """Column by column, which keeps 15,000 designs small. A task is left out if its scores cannot share an axis."""
    rows, declarations, colours = material.rows, material.declarations, material.colours
    families = [family, *(other for other in measured_families(rows) if other != family)]
    tasks = []
    for task, ours in rows.groupby("task"):
        if declarations.is_uniform(ours, competence(family)):
            arms = [_arm(arm, colours[arm], designs, families) for arm, designs in ours.groupby("arm")]
            axes = ["reward", "generation"] if declarations.is_uniform(ours, REWARD) else ["generation"]
            mostly_trained = ours[REWARD].notna().mean() > 0.5
            tasks.append({"name": task, "arms": arms, "axes": axes if mostly_trained else axes[::-1]})
    tasks.sort(key=lambda task: task["name"] != first_task)
    voxels = {int(kind): {"name": name, "colour": f"rgb{voxel_colour(kind)}"} for kind, name in VOXEL_NAMES.items()}
    return {"families": families, "tasks": tasks, "voxels": voxels}


def _arm(name: str, colour: str, rows: pd.DataFrame, families: list[str]) -> dict[str, Any]:
    return {
        "name": name,
        "colour": colour,
        **{column: rows[column].tolist() for column in ("design", "body", "cuts")},
        "seed": rows["seed"].astype(str).tolist(),  # JavaScript would round a large one
        "generation": _numbers(rows["generation"]),
        "reward": _numbers(rows[REWARD]),
        "scores": [_numbers(column_or_nan(rows, competence(family))) for family in families],
    }


def _numbers(values: pd.Series) -> list[float | None]:
    return [None if pd.isna(value) else round(value, 4) for value in values.tolist()]
