"""The figures of docs/training.md: what a child keeps of its parent's reward, and PPO against the evolution strategy.

Run `python studies/trainers.py`. It takes about five minutes on one core.
"""

import contextlib
from statistics import fmean

import numpy as np

import rcc

BODIES = {
    "Walker-v0": "33333/33333/34043/30003/30003",
    "Carrier-v0": "10001/33333/33233/40004/40004",
    "UpStepper-v0": "00000/33333/34443/44044/44044",
}
STEPS, CHILD_STEPS = 200_000, 16_384
SEEDS, CHILDREN_OF_EACH = (1, 2, 3), 4


def mutants(body, seed):
    """With one voxel changed, and with two, in turn."""
    rng, found = np.random.default_rng(seed), []
    while len(found) < CHILDREN_OF_EACH:
        grid = body.grid.copy()
        for cell in rng.choice(grid.size, 1 + len(found) % 2, replace=False):
            grid.flat[cell] = (grid.flat[cell] + rng.integers(1, 5)) % 5
        with contextlib.suppress(rcc.InputError):
            found.append(rcc.Body(grid))
    return found


def spread(values, form):
    return f"{fmean(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def main():
    for task, text in BODIES.items():
        body = rcc.Body.from_text(text)
        parents = [rcc.train(body, task, STEPS, seed) for seed in SEEDS]
        evolved = [rcc.train(body, task, STEPS, seed, trainer="es") for seed in SEEDS]
        shares = []
        for seed, parent in zip(SEEDS, parents, strict=True):
            for child in mutants(body, seed):
                heir, alone = (rcc.train(child, task, CHILD_STEPS, seed, start=start) for start in (parent, None))
                shares.append(np.array([heir.curve[0][1], heir.reward, alone.reward]) / parent.reward)
        print(task, *(spread([each.reward for each in found], ".1f") for found in (parents, evolved)), sep=" | ")
        print(task, *(spread(column, ".0%") for column in np.transpose(shares)), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
