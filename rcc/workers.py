"""Runs jobs in this process, on a local Dask cluster, or on a cluster that already exists."""

import contextlib
import itertools
import logging
import math
import queue
import signal
import sys
import threading
import traceback
import uuid
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import cloudpickle

from rcc.errors import InputError, require_at_least
from rcc.version import __version__

_WORTH_A_CLUSTER = 300_000
"""Simulated steps. Fewer take about as long as starting workers does."""
_QUIET_CLUSTER = {
    # Dask's self-monitoring takes time from the cores that the jobs are on.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.scheduler.work-stealing": False,
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.worker.memory.monitor-interval": "10s",
    # Its default of 64 kB hands every minibatch's memory back to the system, only to fault it in again.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


@dataclass(frozen=True)
class Failure:
    error: str
    details: str = ""


def core_count() -> int:
    """The cores that this process may use, within its affinity and its container's quota."""
    from dask.system import CPU_COUNT

    return CPU_COUNT


def send_by_value(cls: type) -> None:
    """Ship the module of a user's class along with each job, so that workers need no copy of it."""
    if not cls.__module__.startswith("rcc.") and cls.__module__ in sys.modules:
        cloudpickle.register_pickle_by_value(sys.modules[cls.__module__])


class Workers(contextlib.AbstractContextManager["Workers"]):
    """A `count` of None means a worker for each core. Nothing starts until there is work for it."""

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        if count is not None:
            require_at_least("workers", count, 1)
        self._count, self._scheduler = count, scheduler
        self._waiting: deque[tuple[Hashable, Callable[[], Any]]] = deque()
        self._order = itertools.count()
        self._steps_asked = 0
        self._keys: dict[Any, Hashable] = {}
        self._client: Any = None
        self._done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._lock = threading.Lock()
        # Dask would queue one job behind another while a second worker idles, so local workers get one at a time.
        # Someone else's cluster gets everything, since it may grow with its backlog.
        self._free_workers = math.inf
        self._stack = contextlib.ExitStack()
        if scheduler:
            self._connect()

    def submit(self, key: Hashable, job: Callable[[], Any], steps: int) -> None:
        """Jobs start in the order given. `steps` is about how many steps the job simulates."""
        self._waiting.append((key, job))
        self._steps_asked += steps

    def dispatch(self) -> None:
        """Hand the submitted jobs to the cluster, if one is called for."""
        if self._client is None and self._needs_cluster():
            self._connect()
        self._send_waiting()

    def next_finished(self) -> tuple[Hashable, Any]:
        """Wait for a job. One that raises, or that keeps killing its workers, gives a Failure."""
        self.dispatch()
        if self._client is None:
            key, job = self._waiting.popleft()
            return key, _attempt(job)
        from distributed import KilledWorker

        future = self._done.get()
        try:
            outcome = cloudpickle.loads(future.result())
        except KilledWorker:
            outcome = Failure("each worker that tried this died, as when it runs out of memory")
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"the Dask cluster could not run a job ({type(error).__name__}: {error}); check that it is "
                "up and has rcc installed, then run the same command to resume"
            ) from error
        return self._keys.pop(future), outcome

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._waiting.clear()
        # Closing under a running job makes Dask log errors that are no news.
        logging.disable(logging.CRITICAL)
        try:
            self._stack.close()
        finally:
            logging.disable(logging.NOTSET)

    def _send_waiting(self) -> None:
        with self._lock:
            while self._client and self._waiting and self._free_workers > 0:
                key, job = self._waiting.popleft()
                name, payload = f"rcc-{uuid.uuid4().hex}", cloudpickle.dumps(job)
                future = self._client.submit(_run_remotely, __version__, payload, key=name, priority=-next(self._order))
                self._keys[future] = key
                self._free_workers -= 1
                future.add_done_callback(self._on_done)

    def _on_done(self, future: Any) -> None:
        """Runs in one of Dask's threads, so a worker gets its next job even while the driver is busy."""
        with self._lock:
            self._free_workers += 1
        try:
            self._send_waiting()
        finally:
            self._done.put(future)

    def _needs_cluster(self) -> bool:
        if self._count is None:
            return len(self._waiting) > 1 and self._steps_asked > _WORTH_A_CLUSTER and core_count() > 1
        return self._count > 1 and bool(self._waiting)

    def _connect(self) -> None:
        import dask
        from distributed import Client, LocalCluster

        if not self._scheduler:
            self._stack.enter_context(dask.config.set(_QUIET_CLUSTER))
        address = self._scheduler or self._stack.enter_context(
            LocalCluster(
                n_workers=self._count or core_count(),
                threads_per_worker=1,
                host="127.0.0.1",
                # Dask opens its HTTP ports even without a dashboard, by default on every interface.
                dashboard_address="127.0.0.1:0",
                worker_dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            self._client = self._stack.enter_context(Client(address, set_as_default=False, timeout=15))
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}; check the address") from error
        if not self._scheduler:
            # Ctrl-C reaches the whole process group, but stopping is the driver's to do.
            self._client.run(_ignore_interrupts)
            self._free_workers = self._count or core_count()
        elif not self._client.nthreads():
            logging.getLogger("rcc").warning("The cluster has no workers yet; work starts when one joins.")


def _attempt(job: Callable[[], Any]) -> Any:
    try:
        return job()
    except (ImportError, OSError) as error:  # the fault of the machine, not of this job
        raise InputError(f"a worker cannot work ({error}); repair its install or disk, then resume") from error
    except Exception as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return Failure(cause, traceback.format_exc())


def _run_remotely(version: str, job: bytes) -> bytes:
    from threadpoolctl import threadpool_limits

    if version != __version__:
        raise InputError(f"a worker has rcc {__version__} and the driver {version}; install the same on both")
    threadpool_limits(1)
    return cloudpickle.dumps(_attempt(cloudpickle.loads(job)))


def _ignore_interrupts() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
