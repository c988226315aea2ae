"""How deep do points sink, and from what depth does contact throw a robot? It backs docs/engine.md's threshold.

Each episode gets its greatest depth, and a label that does not use the depth: how high the energy that contact made
from nothing could lift all that moves. Honest contact only gives back or takes away energy.

    python studies/breach_depths.py episodes.csv    # about 15 minutes of one core; run again for the table alone
"""

import sys
from pathlib import Path

import numba
import numpy as np
import pandas as pd

import rcc
from rcc.competence.drive import action_field, actuator_positions, draw_params
from rcc.competence.families import FAMILIES
from rcc.engine.contact_force import apply_contacts
from rcc.engine.control_step import load_lane, load_terrain
from rcc.engine.islands import list_awake
from rcc.engine.proximity import find_intrusions, list_candidates, survey
from rcc.engine.simd.memory import in_lane
from rcc.engine.springs import integrate
from rcc.engine.strain import limit_rigid_strain, limit_strain
from rcc.search.variation import random_body
from rcc.tasks.batch import clipped
from rcc.tasks.environment import Environment

THIN = ["00400/00400/00400/00400/00000", "00000/00300/00100/00000/00000", "00000/00000/00000/00000/33333",
        "00000/00000/00000/00400/00300", "00300/00300/00300/00300/00300", "00000/00000/40004/40004/43334"]  # fmt: skip
CLIMBER, WALKER = "33333/40004/40004/40004/33333", "00000/23331/33333/34043/30003"
SPRINGY = ["00000/00400/00200/00000/00000", "00000/00300/00200/00000/00000", "00000/00400/00100/00000/00000",
           "00000/00200/00400/00200/00000", "00000/00300/00300/00200/00000"]  # fmt: skip
"""Bodies whose best gait on Jumper-v0 is a launch."""
ATHLETES = {"Jumper-v0": "04440/44444/44444/44044/44044", "Thrower-v0": "43000/44300/44430/44443/44044",
            "Flipper-v0": "03330/33433/34443/33433/03330", "GapJumper-v0": "00000/33334/33334/44044/40004"}  # fmt: skip
TRAINING_STEPS = 80_000
LANES = 8
THROWN = 1.0
"""A lift of ten voxels."""


@numba.njit(error_model="numpy", _nrt=False)
def contact_work(world, work, states, placements, actions, done):
    """Add the work that contact forces do in the next control step to `done`. The states stay as they are."""
    for island in range(world.island_count):
        work.awake[island] = True
    list_awake(world, work)
    for lane in range(LANES):
        load_terrain(world, work, lane, placements[lane])
        load_lane(world, work, lane, states[lane], actions[lane])
    for substep in range(30):
        if survey(world, work) or substep == 0:
            list_candidates(world, work, 255)
        find_intrusions(world, work, 255)
        apply_contacts(world, work)
        for number in range(world.island_count):
            island = world.islands[number]
            integrate(world, work, island)
            for index in range(island.free.start, island.free.stop):
                for lane in range(LANES):
                    point = in_lane(work.points, lane)[index]
                    along = point.contact * (point.position - point.previous)
                    done[lane] += along.x + along.y
            limit_strain(work, island)
            limit_rigid_strain(work, island)


def episodes(task, body, controller):
    """The greatest depth and lift of LANES episodes, each up to the end that EvoGym gives it."""
    batch, everyone = Environment(task).open_episodes(body, range(LANES)), np.arange(LANES)
    simulation, alive = batch._simulation, np.ones(LANES, bool)
    done, history, depths = np.zeros(LANES), [], np.zeros(LANES)
    for step in range(batch.horizon):
        actions, more = controller(step, batch.observe(everyone)), np.zeros(LANES)
        contact_work(
            simulation._layout.world, simulation._work(LANES), batch._states, batch._placements, clipped(actions), more
        )
        _, ended, unstable, _ = batch.step(everyone, actions)
        alive &= ~unstable
        done, depths = np.where(alive, done + more, done), np.where(alive, np.maximum(depths, batch._depths), depths)
        history.append(done)
        if not (alive := alive & ~ended).any():
            break
    # An impact is over within 8 steps, so what contact has done since then and not before is new energy.
    work = np.vstack([np.zeros((16, LANES)), history])
    before = np.lib.stride_tricks.sliding_window_view(work[:-8], 9, axis=0).max(axis=2)
    return depths, (work[16:] - before).max(axis=0) / (rcc.Physics().gravity * simulation.free_points)


def controllers(task, body, rng, training_steps):
    horizon, shape = Environment(task).horizon, (LANES, body.actuator_count)
    if training_steps:
        policy = rcc.train(body, task, training_steps, allow_breaches=True).policy
        noise = np.linspace(0, 0.3, LANES)[:, None]
        yield "policy", lambda _, seen: policy.act(seen) + noise * rng.standard_normal(shape)
    steps = rng.uniform(0.6, 1.6, (horizon, *shape))
    held = rng.integers(1, 20, LANES)
    yield "random steps", lambda step, _: steps[step // held, np.arange(LANES)]
    family, places = FAMILIES["C2"], actuator_positions(body)
    gaits = np.stack([action_field(family, draw_params(family, rng), places, horizon) for _ in range(LANES)], axis=1)
    yield "gait", lambda step, _: gaits[step]


def every_task(rng):
    for task in rcc.list_tasks():
        drawn = [random_body(rng, (5, 5)).text for _ in range(3)]
        yield from ((task, "thin", text, 0) for text in THIN)
        yield from ((task, "random", text, 0) for text in drawn)
        yield task, "strong", CLIMBER if "Climber" in task else WALKER, TRAINING_STEPS


def hard_cases(_):
    """Many launches, and the hardest honest landings."""
    for task in ("Jumper-v0", "Climber-v0", "Thrower-v0"):
        yield from [(task, "thin", text, 0) for text in SPRINGY] * 8
    yield from ((task, "strong", text, 3 * TRAINING_STEPS) for task, text in ATHLETES.items())


def rows(cases):
    rng = np.random.default_rng(0)
    for task, kind, text, training_steps in cases(rng):
        body = rcc.Body.from_text(text)
        for name, controller in controllers(task, body, rng, training_steps):
            for depth, lift in zip(*episodes(task, body, controller), strict=True):
                yield {"task": task, "kind": kind, "body": text, "by": name, "depth": depth, "lift": lift}


def main(path):
    if not path.exists():
        pd.DataFrame([*rows(every_task), *rows(hard_cases)]).to_csv(path, index=False)
    found = pd.read_csv(path)
    thrown, others = found[found["lift"] >= THROWN], found[found["lift"] < THROWN]
    print(f"{len(found)} episodes, {len(thrown)} thrown")
    print(others.groupby("kind")["depth"].agg(["size", "max"]))
    for depth in (0.015, 0.02, 0.024, 0.03, 0.04):
        alarms, missed = others[others["depth"] > depth], thrown[thrown["depth"] <= depth]
        print(f"{depth}: {len(alarms)} false alarms, {len(missed)} misses, lifting {missed['lift'].max():.1f} at most")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
