"""Records the scenarios on stock EvoGym, for Pythons that lack it: `python -m tests.tasks.record_traces`."""

import numpy as np

import rcc
from rcc.tasks.environment import Environment
from rcc.tasks.episodes import record
from tests.tasks.scenarios import RUNNER, SCENARIOS, TASKS, TRACE_STRIDE, TRACES, from_levels, traces


def levels_that_reach_the_goal(task):
    """No wave is fast enough, so these come from a trained policy, rounded to a byte as it runs."""
    body = rcc.Body.from_text(RUNNER)
    policy, batch, levels = rcc.train(body, task, 150_000).policy, Environment(task).open(body, 1), []

    def act(_, which):
        levels.append(np.round((policy.act(batch.observe(which)[0]) - 0.6) * 255).astype(np.uint8))
        return from_levels(levels[-1])[None]

    record(batch, act)
    return np.array(levels)


if __name__ == "__main__":
    recorded = {f"levels {task}": levels_that_reach_the_goal(task) for task in TASKS}
    np.savez_compressed(TRACES, **recorded)
    traces.cache_clear()
    for name, scenario in SCENARIOS.items():
        rollout = rcc.simulate(scenario.body, scenario.task, scenario.actions, backend="evogym")
        recorded[f"{name} positions"] = rollout.positions[::-TRACE_STRIDE]
        recorded[f"{name} observation"] = rollout.observations[-1]
        recorded[f"{name} outcome"] = np.array([rollout.total_reward, rollout.steps, rollout.unstable])
    np.savez_compressed(TRACES, **recorded)
