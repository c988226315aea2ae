"""Speed and memory, measured side by side with what rcc replaces. Each suite gives rows of figures."""

import json
import os
import platform
from collections.abc import Sequence
from typing import Any

from llvmlite import binding
from threadpoolctl import threadpool_limits

from rcc.experiment.benchmark import compute, platform_costs
from rcc.experiment.benchmark.setup import Sizes
from rcc.experiment.lab import log
from rcc.tracking.schema import Entry
from rcc.tracking.store import PROJECT_RUN, Store, version_tags
from rcc.workers import core_count

_SUITES = {
    "score": compute.score,
    "training": compute.training,
    "size": compute.size,
    "recipes": compute.recipes,
    "startup": platform_costs.startup,
    "search": platform_costs.search,
    "store": platform_costs.store,
}


def run_benchmark(names: Sequence[str], sizes: Sizes) -> dict[str, Any]:
    suites = {}
    with threadpool_limits(1):
        for name in names:
            log.info("Timing %s.", name)
            suites[name] = _SUITES[name](sizes)
    machine = (
        f"{binding.get_host_cpu_name()}, {core_count()} cores, {platform.system()}, Python {platform.python_version()}"
    )
    results = {"machine": machine, "suites": suites}
    if PROJECT_RUN in os.environ:
        entry = Entry(tags=version_tags(), files={"benchmark.json": json.dumps(results, indent=1).encode()})
        Store().record("benchmark", "benchmark", entry, main=True)
    return results
