"""How near does each search for a gait come to a long one? Run as `python samplers.py atlas/designs.csv`."""

import sys

import pandas as pd

import rcc

TASKS = ("Walker-v0", "Carrier-v0", "DownStepper-v0", "UpStepper-v0")
BODIES = 6
"""Of each task, evenly spaced in rank over its more competent half."""
LONG = 576


def scores(body: rcc.Body, task: str, seed: int) -> dict[str, float]:
    """The first four cost 144 trials each. The long search has draws of its own."""
    default = rcc.measure(body, task, seed=seed)
    return {
        "random, 3 x 48": default.score,
        "random, 1 x 144": default.best_restart.score,
        "refine, 3 x 48": rcc.measure(body, task, seed=seed, sampler="refine").score,
        "refine, 1 x 144": rcc.measure(body, task, budget=144, restarts=1, seed=seed, sampler="refine").score,
        "long": rcc.measure(body, task, budget=LONG, restarts=1, seed=1000 + seed, sampler="refine").score,
    }


def main(table: str) -> None:
    designs, found = pd.read_csv(table, dtype={"body": str}), []
    for task in TASKS:
        ranked = designs[designs["task"] == task].sort_values("competence.C2", ascending=False)
        for text in ranked["body"].iloc[: len(ranked) // 2 : len(ranked) // (2 * BODIES)]:
            # Each body has its own draws, and none has those of seed 0, on which the table's search selected it.
            found.append({"task": task, **scores(rcc.Body.from_text(text), task, seed=1 + len(found))})
    rows = pd.DataFrame(found).set_index("task")
    totals = pd.concat([rows.groupby("task").sum(), rows.sum().to_frame("all").T])
    print(rows.round(2).to_string(), totals.div(totals["long"], axis="index").round(2).to_string(), sep="\n\n")


if __name__ == "__main__":
    main(sys.argv[1])
