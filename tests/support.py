"""What tests of several layers share."""

import contextlib
import html
import os
import platform
import random
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from rcc.tasks import stock

ROOT = Path(__file__).parents[1]
RELEASE_1_STUDY = ROOT / "tests" / "data" / "release-1-study"
"""Five small pairs of searches, `reward` and `nsga2`, whose rewards have the arithmetic of release 1."""
TINY = ("--population", "4", "--generations", "1", "--ppo-steps", "1024", "--budget", "2", "--restarts", "2")
IS_REFERENCE_PLATFORM = (platform.system(), platform.machine()) == ("Linux", "x86_64")
DIRTY_MEMORY = """
import numpy as np
empty = np.empty
np.empty = lambda shape, *rest, **more: np.array([[1e8], [1e8 + 1]]) if shape == (2, 1) else empty(shape, *rest, **more)
"""
"""The start of a script in which stock, unguarded, crashes on an object of one voxel."""

needs_evogym = pytest.mark.skipif(not stock.is_installed(), reason="evogym supports only Python 3.10")
needs_same_bits = pytest.mark.skipif(not IS_REFERENCE_PLATFORM, reason="EvoGym's own bits differ by platform")


def stock_return(body, task, act, seed=None):
    """An episode as EvoGym's users write it. `act` takes the step and the observation."""
    import gymnasium

    stock.stock_tasks()
    with stock.lone_voxels_guarded():  # or stock may crash on Traverser-v0, depending on what memory holds
        env = gymnasium.make(task, body=body.grid.copy(), connections=body.connections, disable_env_checker=True)
    if seed is not None:
        random.seed(seed)  # only now, since a constructor draws too
    observation, total = env.reset()[0], 0.0
    for step in range(10_000):
        observation, reward, ended, truncated, _ = env.step(np.array(act(step, observation), dtype=float))
        total += reward
        if ended or truncated:
            return total


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, what, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.05)
    return found


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def running(module, *arguments, log, cwd=None, **variables):
    """`python -m module` in a process group of its own, which is killed at the end."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"} | variables
    with Path(log).open("a") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", module, *map(str, arguments)],
            stdout=output,
            stderr=output,
            cwd=cwd,
            env=environment,
            start_new_session=True,
            # A test runner started in the background would pass on its deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
