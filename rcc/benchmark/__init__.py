"""Speed and memory, measured side by side with what rcc replaces. Each suite gives rows of figures."""

import json
import platform
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from llvmlite import binding
from threadpoolctl import threadpool_limits

from rcc.basics.errors import InputError
from rcc.benchmark import compute, drop_in, platform_costs, tasks
from rcc.benchmark.setup import Rows
from rcc.lab.dispatcher import Dispatcher, log
from rcc.options import commands
from rcc.report.display import Displayed
from rcc.report.document import Block, Grid, Line
from rcc.tracking.reports import record_files
from rcc.workers.pool import core_count

_SUITES = {
    "score": tasks.score,
    "tasks": tasks.tasks,
    "script": drop_in.script,
    "training": compute.training,
    "size": compute.size,
    "recipes": compute.recipes,
    "startup": platform_costs.startup,
    "search": platform_costs.search,
    "store": platform_costs.store,
}


@dataclass(frozen=True, repr=False)
class Benchmark(Displayed):
    """What `benchmark` gives."""

    machine: str
    suites: dict[str, Rows]

    def blocks(self) -> Iterator[Block]:
        for name, rows in self.suites.items():
            columns = list(dict.fromkeys(column for row in rows for column in row))
            cells = [[_cell(row.get(column, "")) for column in columns] for row in rows]
            yield Grid(name, [column.replace("_", " ") for column in columns], cells)
        yield Line(self.machine, "dim")


def run_benchmark(dispatcher: Dispatcher, names: Sequence[str], options: commands.Benchmark) -> Benchmark:
    if unknown := [name for name in names if name not in (*_SUITES, "all")]:
        raise InputError(f"unknown suite {unknown[0]!r}; choose from {', '.join(_SUITES)}, or all")
    suites = {}
    with threadpool_limits(1):
        for name in _SUITES if "all" in names else names:
            log.info("Timing %s.", name)
            suites[name] = _SUITES[name](options)
    system = f"{platform.system()}, Python {platform.python_version()}"
    found = Benchmark(f"{binding.get_host_cpu_name()}, {core_count()} cores, {system}", suites)
    if dispatcher.site.project_run:
        files = {"benchmark.json": json.dumps(found.to_dict(), indent=1).encode()}
        record_files(dispatcher.store, "benchmark", "benchmark", files)
    return found


def _cell(value: object) -> str:
    return f"{value:,.{1 if abs(value) >= 20 else 2}f}" if isinstance(value, float) else str(value)
