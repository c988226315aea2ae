"""How near does each search for a gait come to a long one?"""

from pathlib import Path

import pandas as pd

import rcc

BODIES = Path(__file__).with_suffix(".csv")
"""Six a task, evenly spaced in rank over the more competent half of a search of 60 that selected on competence."""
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


def main() -> None:
    # Each body has its own draws, and none has those of seed 0, on which its search selected it.
    bodies = enumerate(pd.read_csv(BODIES, dtype=str).itertuples(index=False), start=1)
    found = [{"task": task, **scores(rcc.Body.from_text(text), task, seed)} for seed, (task, text) in bodies]
    rows = pd.DataFrame(found).set_index("task")
    totals = pd.concat([rows.groupby("task").sum(), rows.sum().to_frame("all").T])
    print(rows.round(2).to_string(), totals.div(totals["long"], axis="index").round(2).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
