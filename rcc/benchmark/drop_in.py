"""One unchanged script, on stock EvoGym and under `python -m rcc.evogym`."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from rcc.benchmark.setup import Rows
from rcc.options import commands
from rcc.tasks.stock import stock_tasks

_DROP_IN = ("-m", "rcc.evogym")


def script(options: commands.Benchmark) -> Rows:
    """Processor time of the whole process, start-up included, and of a mean step within it."""
    stock_tasks()
    _run(_DROP_IN, 1, 1, 0)  # compiles whatever is missing
    sizes = options["bodies"], options["stock_rollouts"], options["seed"]
    ours, stock = _run(_DROP_IN, *sizes), _run((), *sizes)
    return [
        {
            "part": part,
            "rcc_milliseconds": 1000 * seconds,
            "stock_milliseconds": 1000 * stock["seconds"][part],
            "ratio": stock["seconds"][part] / seconds,
            "identical_returns": ours["results"] == stock["results"],
        }
        for part, seconds in ours["seconds"].items()
    ]


def _run(runner: tuple[str, ...], *numbers: int) -> Any:
    command = [sys.executable, *runner, str(Path(__file__).with_name("evogym_script.py")), *map(str, numbers)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return json.loads(next(line for line in printed.splitlines() if line.startswith("{")))
