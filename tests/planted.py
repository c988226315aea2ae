"""Synthetic tables whose answers are known, because they were put there."""

import numpy as np
import pandas as pd

from rcc.table import DesignTable
from rcc.values.body import Body
from rcc.values.declarations import (
    CompetenceDeclaration,
    EnvironmentDeclaration,
    FamilyDeclaration,
    TrainingDeclaration,
)
from rcc.values.geometry import geometry_of
from rcc.values.physics import Physics

TASK = "Walker-v0"

# seed: (the reward-only arm's best reward, (the arm's best C2, its band), (the reward-only arm's)).
# Seed 4 has a third decimal, because the paper's 2.78, 2.07 and +0.72 are each rounded.
TABLE_ONE = {
    0: (8.63 / 0.95, (5.33, 14), (4.55, 23)),
    1: (8.62 / 0.95, (None, 0), (3.99, 3)),
    2: (8.63 / 0.95, (3.97, 11), (3.40, 2)),
    3: (8.61 / 0.95, (None, 0), (4.19, 7)),
    4: (8.64 / 0.95, (2.784, 1), (2.066, 1)),
}
# (task, arm, seed, band, the gains under C2, C3 and C3p, the reward given up)
TABLE_TWO = [
    ("DownStepper-v0", "large", 0, 23, 2.62, 2.23, 1.52, 0.015),
    ("DownStepper-v0", "large", 1, 3, 0.45, 0.65, -0.11, 0.002),
    ("DownStepper-v0", "large", 2, 2, 1.19, 1.01, 1.43, 0.048),
    ("DownStepper-v0", "large", 3, 7, 0.70, 1.38, 1.72, 0.008),
    ("DownStepper-v0", "small", 1, 3, 0.85, 1.36, 1.20, 0.095),
    (TASK, "small", 2, 12, 2.48, 1.72, 0.67, 0.056),
    (TASK, "small", 0, 13, 2.78, 3.26, 3.42, 0.013),
    (TASK, "small", 1, 8, 1.40, -0.25, -0.15, 0.002),
]


def measurement(family, task=TASK):
    environment = EnvironmentDeclaration(task, 500, Physics(), "evogym")
    return CompetenceDeclaration(
        environment, FamilyDeclaration(family, (), 1, 0.5, 0.05, ""), "random", 48, (0, 1, 2), 0
    )


def training(seed, recipe="tuned"):
    return TrainingDeclaration(measurement("C2").environment, recipe, {"hidden": [64, 64]}, 1000, seed)


# By the ids that the tables below use.
DECLARATIONS = {
    **{f"t{seed}": training(seed) for seed in range(9)},
    **{f"m-{name}": measurement(name) for name in ("C2", "C3", "C3p", "ID", "fresh.C2")},
}


def table(rows, **other_declarations):
    return DesignTable(rows, DECLARATIONS | other_declarations)


def random_body(rng):
    """Columns of random height hanging from a full top row, so always connected."""
    grid = rng.integers(1, 5, (5, 5)) * (np.arange(5)[:, None] < rng.integers(1, 6, 5))
    grid[0, rng.integers(5)] = 3
    return Body(grid)


def row(design, reward, *, arm="reward", seed=0, generation=0, task=TASK, **scores):
    """A keyword names a family, or with a double underscore for the dot, any column."""
    named = {key.replace("__", ".") if "__" in key else f"competence.{key}": scores[key] for key in scores}
    where = {"task": task, "arm": arm, "seed": seed, "generation": generation}
    return {"design": design, **where, "body": "333/303", "task_reward": reward, **named}


def designs(*, seeds=5, size=30, arms=("reward", "nsga2"), task=TASK, slope=0.0, lift=0.0, shape=0.0):
    """Paired searches that share a generation 0 of six designs.

    C2 rises by `slope` with reward, by `shape` with compactness, and by `lift` outside the first arm.
    C3 is C2 with a little noise; ID is unrelated to both.
    """
    rng = np.random.default_rng(list(task.encode()))

    def design(generation, raised):
        body, reward = random_body(rng), rng.uniform(1, 10)
        score = 3 + slope * reward + shape * (geometry_of(body).compactness - 0.7) + raised + rng.normal(0, 0.5)
        profile = {"C2": score, "C3": score + rng.normal(0, 0.1), "ID": rng.normal(2, 0.5)}
        return row(body.id, reward, generation=generation, task=task, **profile) | {"body": body.text}

    rows = []
    for seed in range(seeds):
        start = [design(0, 0) for _ in range(6)]
        for arm in arms:
            later = [design(1 + child // 6, lift * (arm != arms[0])) for child in range(size - 6)]
            rows += [each | {"arm": arm, "seed": seed} for each in start + later]
    return pd.DataFrame(rows)


def declared(table):
    """The table with one measurement declaration a family, and training ones that differ by seed."""
    table = table.assign(**{"declaration.task_reward": "t" + table["seed"].astype(str)})
    for column in table.filter(regex=r"^(competence|fresh)\.").columns:
        name = column.removeprefix("competence.")
        table[f"declaration.{name}"] = np.where(table[column].notna(), f"m-{name}", "")
    return table


def table_one():
    """The paper's design experiment: its Table I, its ceilings and its hitting generations."""
    hits = {"nsga2": {0: 0, 2: 5, 4: 7}, "reward": {0: 0, 1: 6, 2: 11, 3: 12, 4: 12}}
    shortfall = {1: 0.23, 3: 0.31}
    rows = []
    for seed, (ceiling, *sides) in TABLE_ONE.items():
        for arm, (best, band) in zip(("nsga2", "reward"), sides, strict=True):
            where = {"arm": arm, "seed": seed, "task": "DownStepper-v0"}
            plateau = ceiling * (1 - shortfall.get(seed, 0.25))
            rows.append(row(f"start-{seed}", 3.0, C2=1.0, **where))
            rows.append(row(f"plateau-{arm}-{seed}", plateau, generation=2, C2=0.5, **where))
            rows.append(row(f"last-{arm}-{seed}", 2.0, generation=12, C2=0.5, **where))
            for rank in range(band):
                score = best - 0.2 * rank
                scores = {"C2": score + 1, "fresh__C2": score, "C3": score / 2}
                name, reward = f"{arm}-{seed}-{rank}", ceiling - 0.01 * rank
                rows.append(row(name, reward, generation=hits[arm][seed], **scores, **where))
    return pd.DataFrame(rows)


def table_two():
    """The paper's eight screened searches, and a ninth whose band holds one design."""
    rows = [row("alone", 5.0, task="Carrier-v0", arm="small", C2=1.0, C3=1.0, C3p=1.0)]
    for task, arm, seed, band, c2, c3, c3p, cost in TABLE_TWO:
        where = {"task": task, "arm": arm, "seed": seed}
        name = f"{arm}{seed}"
        rows.append(row(f"{name}-top", 9.0, C2=2.0, C3=2.0, C3p=2.0, **where))
        rows.append(row(f"{name}-pick", 9.0 - cost, C2=2 + c2, C3=2 + c3, C3p=2 + c3p, **where))
        rows.append(row(f"{name}-outside", 8.5, C2=9.0, **where))
        rows += [row(f"{name}-{other}", 8.8, C2=1.0, C3=9.0, **where) for other in range(band - 2)]
    return pd.DataFrame(rows).assign(selection="reward")


def restarts(*, count=40, budget=16, noise=0.05, task=TASK, climbing=False):
    """Each design has a level that its trials fall short of. C2x follows C2, and ID does not."""
    rng = np.random.default_rng(list(task.encode()))
    rows = []
    for design in range(count):
        level, reward = rng.uniform(0.2, 6), rng.uniform(1, 10)
        levels = {"C0": rng.uniform(0, 0.1), "C1": level / 3, "C2x": 0.9 * level, "ID": rng.uniform(0, 3)}
        runs = [(family, "random", budget, top) for family, top in levels.items()]
        for family, sampler, trials, top in [
            *runs,
            ("C2", "random", 2 * budget, level),
            ("C2", "tpe", budget, level + 0.5),
        ]:
            for restart in range(3):
                returns = top * rng.uniform(0, 1, trials) ** 0.5 + rng.normal(0, noise)
                returns += climbing * np.arange(trials) * 2 / budget
                rows.append(
                    {"task": task, "design": f"d{design:02}", "task_reward": reward, "family": family}
                    | {"sampler": sampler, "restart": restart, "returns": returns.tolist()}
                    | {"unstable": int(family == "C1" and design == 0), "declaration": f"{family}-{sampler}"}
                )
    return pd.DataFrame(rows)


def invariance(change=0.0):
    rows = [(TASK, "d00", "C2", True, 40, change), (TASK, "d00", "ID", False, 40, 0.98)]
    return pd.DataFrame(rows, columns=["task", "design", "family", "positional", "relabellings", "largest_change"])


def stress(*, seeds=5, advantage=0.0):
    """Gaits keep 90% under gain error and 50% under latency, where nsga2 keeps `advantage` more."""
    rng = np.random.default_rng(0)
    rows = []
    for seed in range(seeds):
        for arm in ("reward", "nsga2"):
            for design in range(6):
                gait, reward = rng.uniform(1, 5), rng.uniform(6, 10)
                kept = 0.5 + advantage * (arm == "nsga2") + rng.normal(0, 0.03)
                results = [
                    ("driver", "gain error", gait, gait * rng.normal(0.9, 0.01)),
                    ("driver", "latency", gait, gait * kept),
                    ("physics", "gravity x0.8", gait, gait * rng.normal(0.8, 0.1)),
                    ("policy", "observation noise", reward, reward * rng.normal(0.7, 0.1)),
                    ("capacity", "linear", reward, reward * rng.normal(0.6, 0.1)),
                    ("effort", "policy", np.nan, rng.normal(0.4, 0.02)),
                    *(("budget", f"x{factor}", gait, reward * factor) for factor in (0.5, 1, 2)),
                ]
                rows += [(TASK, arm, seed, arm, f"{arm}{seed}{design}", *each, each[0]) for each in results]
    where = ["task", "arm", "seed", "selection", "design"]
    return pd.DataFrame(rows, columns=[*where, "group", "condition", "nominal", "value", "declaration"])
