"""A script as EvoGym's users write them, which knows nothing of rcc: random gaits for random bodies.

Its arguments are the number of bodies, of episodes for each, and a seed. It prints its results and times as JSON.
"""

import json
import random
import sys
import time

import evogym.envs
import gymnasium
import numpy as np


def main(bodies: int, episodes: int, seed: int) -> None:
    random.seed(seed)
    rng, results = np.random.default_rng(seed), []
    seconds: dict[str, list[float]] = {"env.step": [], "EvoSim.step": []}
    for _ in range(bodies):
        body, connections = evogym.sample_robot((5, 5))
        for task in ("Walker-v0", "Carrier-v0", "DownStepper-v0"):
            env = gymnasium.make(task, body=body, connections=connections)
            sim = evogym.EvoSim(env.get_wrapper_attr("world"))
            for _ in range(episodes):
                phases = rng.uniform(0, 2 * np.pi, sim.get_dim_action_space("robot"))
                gait = 1.1 + 0.5 * np.sin(0.2 * np.arange(500)[:, None] + phases)
                env.reset()
                total = 0.0
                for action in gait:
                    start = time.process_time()
                    _, reward, ended, _, _ = env.step(action)
                    seconds["env.step"].append(time.process_time() - start)
                    total += float(reward)
                    if ended:
                        break
                results.append(total)
            for action in gait:
                sim.set_action("robot", action)
                start = time.process_time()
                is_unstable = sim.step()
                seconds["EvoSim.step"].append(time.process_time() - start)
                if is_unstable:
                    break
            results.append(sim.object_pos_at_time(sim.get_time(), "robot").mean())
    means = {name: np.mean(each) for name, each in seconds.items()}
    print(json.dumps({"results": results, "seconds": {"the whole script": time.process_time()} | means}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
