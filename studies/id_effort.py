"""Does the family ID agree less with C2 when it is searched less? Run as `python id_effort.py designs.csv`."""

import itertools
import math
import sys

import gymnasium
import numpy as np
import pandas as pd

import rcc
import rcc.envs

GRID = list(itertools.product((0.875, 1.625), (math.tau * (quarter + 0.5) / 4 for quarter in range(4))))
"""The centres of 2 x 4 equal cells over ID's frequency and phase step."""


def best_on_grid(body: rcc.Body, task: str) -> float:
    frequency, step = np.array(GRID).T[:, :, None]
    phases = step * np.arange(body.actuator_count)
    envs = gymnasium.make_vec(f"rcc/{task}", len(GRID), body=body.grid)
    envs.reset(seed=0)
    returns, running = np.zeros(len(GRID)), np.ones(len(GRID), bool)
    ticks = itertools.count()
    while running.any():
        waves = rcc.Family.sin(math.tau * frequency * (rcc.Family.dt * next(ticks)) + phases)
        _, rewards, ended, truncated, _ = envs.step(rcc.Family.centre + rcc.Family.amplitude * waves)
        returns += rewards * running
        running &= ~(ended | truncated)
    return float(returns.max())


def main(table: str) -> None:
    for task, rows in pd.read_csv(table, dtype={"body": str}).drop_duplicates(["task", "design"]).groupby("task"):
        bodies = [rcc.Body.from_text(text) for text in rows["body"]]
        scores = rows[["competence.C2", "competence.ID"]].assign(
            grid=[best_on_grid(body, task) for body in bodies],
            eight_draws=[rcc.measure(body, task, "ID", budget=8, restarts=1).score for body in bodies],
        )
        summary = {"rho with C2": scores.corr("spearman")["competence.C2"], "median": scores.median()}
        print(task, f"{len(rows)} bodies", pd.DataFrame(summary).round(2), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1])
