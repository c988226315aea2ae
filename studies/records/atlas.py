"""Measures each new winner for `atlas.csv`, and prints the atlas's table and headline.

`published.csv` holds figures of Bhatia et al. 2021, *Evolution Gym*; docs/atlas.md says how far to trust them.
"""

from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd

import rcc
from rcc.policy.evaluation import held_out_returns
from rcc.report.writing import number
from rcc.tasks.environment import Environment

FOLDER = Path(__file__).parent
MEASURED = FOLDER / "atlas.csv"
LONG_SEARCH = {"family": "C2", "sampler": "refine", "budget": 576, "restarts": 1}
NEW_EPISODES = tuple(range(1000, 1256))
"""On a task with chance, the search chose its winner on the usual episodes, and so partly for luck in them."""
GAITS = ["competence.C0", "competence.C2", "long"]
NEAR = 0.95
LEAST_GAIN = 0.1
"""Of the published gain over rest. A winner with less has nothing to keep."""


class Rest(rcc.Family):
    """No actuator moves. As a family, it meets the same episodes as the gaits on a task with chance."""

    bounds = {"unused": (0.0, 1.0)}  # noqa: RUF012

    def actions(self, params: object, x: np.ndarray, y: np.ndarray, t: np.ndarray) -> np.ndarray:
        return np.ones((len(t), len(x)))


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(FOLDER / name, dtype={"body": str}, float_precision="round_trip", index_col="task")


def unbiased_reward(task: str, body: rcc.Body, reported: float) -> float:
    environment = Environment(task)
    if not environment.has_held_out:
        return reported
    anew = environment.with_episodes_of(replace(environment.declaration, episodes=NEW_EPISODES))
    policy = rcc.Policy.from_bytes((FOLDER / "policies" / f"{task}.npz").read_bytes())
    return fmean(held_out_returns(body, anew, policy)[0])


def measure(task: str, winner: pd.Series) -> dict[str, object]:
    body = rcc.Body.from_text(winner["body"])
    long = rcc.measure(body, task, **LONG_SEARCH)
    return {
        "design": winner["design"],
        "reward": unbiased_reward(task, body, winner["task_reward"]),
        "rest": rcc.measure(body, task, Rest(), budget=1, restarts=1).score,
        "long": long.score,
        "declaration.long": long.declaration.id,
    }


def figures() -> pd.DataFrame:
    """For each task, with the winners that keep most under a wave first."""
    rows = read(MEASURED.name).join(read("winners.csv")[["competence.C0", "competence.C2"]]).join(read("published.csv"))
    # A plain ratio where the published reward is positive, which it is not on Catcher-v0.
    rows["share"] = 1 + (rows["reward"] - rows["ga_mean"]) / rows["ga_mean"].abs()
    gain = rows["reward"] - rows["rest"]
    kept = (rows[GAITS].max(axis="columns") - rows["rest"]) / gain
    rows["kept"] = kept.where(gain >= LEAST_GAIN * (rows["ga_mean"] - rows["rest"]))
    return rows.sort_values("kept", ascending=False)


def table(rows: pd.DataFrame) -> str:
    def line(task: str, row: pd.Series) -> str:
        rewards = f"{row['reward']:.2f} | {row['ga_mean']:g} | {row['share']:.0%} | {row['best_released']:.2f}"
        gaits = " | ".join(number(row[name]) for name in ("rest", *GAITS))
        kept = "" if pd.isna(row["kept"]) else f"{number(100 * row['kept'], 0)}%"
        return f"| {task} | {rewards} | {gaits} | {kept} |\n"

    return "".join(line(task, row) for task, row in rows.iterrows())


def headline(rows: pd.DataFrame) -> str:
    near = (rows["share"] >= NEAR).sum()
    return f"a median {rows['share'].median():.0%} of the published reward, and {near} of {len(rows)} come within 5%"


def main() -> None:
    known = read(MEASURED.name).to_dict("index") if MEASURED.exists() else {}
    for task, winner in read("winners.csv").iterrows():
        if known.get(task, {}).get("design") != winner["design"]:
            known[task] = measure(task, winner)
            pd.DataFrame.from_dict(known, "index").sort_index().to_csv(MEASURED, index_label="task")
    rows = figures()
    print(table(rows), headline(rows), sep="\n")


if __name__ == "__main__":
    main()
