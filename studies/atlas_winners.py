"""What each winner of the atlas earns at rest, in a pose, with a gait and trained. Run on the atlas's designs.csv."""

import sys

import numpy as np
import pandas as pd

import rcc

UNSEEN_SEED = 1
"""The search measured at seed 0, so it chose its winner partly for luck in those draws."""


class Rest(rcc.Family):
    """No actuator moves. As a family, it meets the same episodes as the gaits on a task with chance."""

    bounds = {"unused": (0.0, 1.0)}  # noqa: RUF012

    def actions(self, params: object, x: np.ndarray, y: np.ndarray, t: np.ndarray) -> np.ndarray:
        return np.ones((len(t), len(x)))


def returns_of(winner: pd.Series) -> dict[str, float]:
    body, task = rcc.Body.from_text(winner["body"]), winner["task"]
    return {
        "at rest": rcc.measure(body, task, Rest(), budget=1, restarts=1).score,
        "pose": rcc.measure(body, task, "C0", seed=UNSEEN_SEED).score,
        "gait, in the search": winner["competence.C2"],
        "gait": rcc.measure(body, task, "C2", seed=UNSEEN_SEED).score,
        "trained": winner["task_reward"],
    }


def main(table: str) -> None:
    designs = pd.read_csv(table, dtype={"body": str})
    winners = designs.loc[designs.groupby("task")["competence.C2"].idxmax()]
    returns = pd.DataFrame({winner["task"]: returns_of(winner) for _, winner in winners.iterrows()}).T
    print(returns.round(2).to_string())


if __name__ == "__main__":
    main(sys.argv[1])
