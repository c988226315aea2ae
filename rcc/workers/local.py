"""Worker processes on this machine.

Dask's own way to start them would import the user's script again in each, and would pass Ctrl-C on to them. These are
plain programs, `python -m rcc.workers.local ADDRESS FOLDER`, each in a process group of its own. One ends when its
scheduler does, so none outlives a runner that is killed.
"""

import asyncio
import contextlib
import logging
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from rcc.basics.errors import InputError
from rcc.basics.interrupts import uninterrupted

IMPORT_ROOT = Path(__file__).parents[2]
"""Where `python -m` finds this very rcc, even if it is not installed or the user's folder holds another."""

_LOOPBACK = "127.0.0.1"
# Dask opens its HTTP ports even without a dashboard, by default on every interface.
_ANY_LOCAL_PORT = f"{_LOOPBACK}:0"
_STDERR = 2
_SECONDS_TO_CONNECT = 60
_APART: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    _APART = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
_MOST_DEATHS_A_WORKER = 8
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
# Dask's self-monitoring takes time from the cores that the jobs are on.
_QUIET = {
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.worker.memory.monitor-interval": "10s",
}


class LocalCluster(contextlib.AbstractContextManager["LocalCluster"]):
    """A scheduler in this process, and as many workers as `keep_running` last asked for."""

    def __init__(self) -> None:
        import dask
        import distributed

        self._processes: list[subprocess.Popen[bytes]] = []
        self._deaths = 0
        with dask.config.set(_QUIET):
            self._cluster = distributed.LocalCluster(
                n_workers=0,
                host=_LOOPBACK,
                dashboard_address=_ANY_LOCAL_PORT,
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
        self.address: str = self._cluster.scheduler_address

    def keep_running(self, count: int) -> None:
        """Start workers until there are `count`, also in place of any that died."""
        alive = [process for process in self._processes if process.poll() is None]
        self._deaths += len(self._processes) - len(alive)
        if self._deaths > _MOST_DEATHS_A_WORKER * max(1, len(self._processes)):
            self._deaths, self._processes = 0, alive
            raise InputError("the local workers keep dying; see their messages above, or try --workers 1")
        self._processes = alive
        while len(self._processes) < count:
            with uninterrupted():  # or a worker could run without being on the list of those to stop
                self._processes.append(self._start_worker())

    def note_progress(self) -> None:
        self._deaths = 0

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.kill()
        for process in self._processes:
            process.wait()
        self._cluster.close()

    def _start_worker(self) -> subprocess.Popen[bytes]:
        variables = os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        command = [sys.executable, "-m", __name__, self.address, str(Path.cwd())]
        return subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=_STDERR, cwd=IMPORT_ROOT, env=variables, **_APART
        )


async def _serve(address: str) -> None:
    import dask
    from distributed import Worker

    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    dask.config.set(_QUIET)
    worker = await Worker(
        address,
        name=f"process {os.getpid()}",
        nthreads=1,
        host=_LOOPBACK,
        dashboard=False,
        dashboard_address=_ANY_LOCAL_PORT,
        memory_limit=0,
        death_timeout=_SECONDS_TO_CONNECT,
    )
    await worker.finished()


if __name__ == "__main__":
    os.chdir(sys.argv[2])
    sys.path[:] = os.environ["PYTHONPATH"].split(os.pathsep)
    with contextlib.suppress(OSError, asyncio.TimeoutError):  # the runner was gone before this one was up
        asyncio.run(_serve(sys.argv[1]))
