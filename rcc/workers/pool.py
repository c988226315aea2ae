"""Hands jobs to whatever runs them, and gives back their results as they finish."""

import contextlib
import itertools
import logging
import math
import queue
import sys
import threading
import uuid
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import cloudpickle

from rcc.basics.errors import InputError
from rcc.basics.interrupts import uninterrupted
from rcc.proof import unpromised_platform
from rcc.version import __version__
from rcc.workers.jobs import Reply, attempt, run_on_worker
from rcc.workers.local import LocalCluster

_WORTH_A_CLUSTER = 300_000
"""Simulated steps. Fewer take about as long as starting workers does."""
_SECONDS_BETWEEN_CHECKS = 1
_RESUME = "then run the same command to resume"

log = logging.getLogger("rcc")

_Waiting = tuple[Hashable, Callable[[], Any]]


@dataclass(frozen=True)
class Finished:
    key: Hashable
    value: Any
    """The job's result, or a Failure."""
    made_on: str
    """The platform, if it is not known to give the usual bits."""


def core_count() -> int:
    """The cores that this process may use, within its affinity and its container's quota."""
    from dask.system import CPU_COUNT

    return CPU_COUNT


def send_by_value(cls: type) -> None:
    """Ship the module of a user's class along with each job, so that workers need no copy of it."""
    if not cls.__module__.startswith("rcc.") and cls.__module__ in sys.modules:
        cloudpickle.register_pickle_by_value(sys.modules[cls.__module__])


class Workers(contextlib.AbstractContextManager["Workers"]):
    """A `count` of None means a worker for each core. No process starts until there is work for it."""

    def __init__(self, count: int | None = None, scheduler: str | None = None) -> None:
        self._count, self._scheduler = count, scheduler
        self._waiting: deque[_Waiting] = deque()
        self._running: dict[Any, _Waiting] = {}
        self._done: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._order = itertools.count()
        self._topic = f"rcc-{uuid.uuid4().hex}"
        """Starts the key of each job, and carries its messages."""
        self._steps_asked = 0
        self._client: Any = None
        self._local: LocalCluster | None = None
        # Dask would queue one job behind another while a second worker idles, so local workers get one at a time.
        # Someone else's cluster gets everything, since it may grow with its backlog.
        self._free_workers = math.inf
        self._refused: dict[str, Reply] = {}
        self._others: list[str] | None = None
        self._described: set[str] = set()
        self._lock = threading.Lock()
        self._stack = contextlib.ExitStack()
        if scheduler:
            self._connect(scheduler)

    def submit(self, key: Hashable, job: Callable[[], Any], steps: int) -> None:
        """Jobs start in the order given. `steps` is about how many steps the job simulates."""
        self._waiting.append((key, job))
        self._steps_asked += steps

    def dispatch(self) -> None:
        """Hand the submitted jobs to the cluster, if one is called for."""
        if self._client is None and self._needs_cluster():
            with uninterrupted():
                self._local = self._stack.enter_context(LocalCluster())
                self._free_workers = self._count or core_count()
                self._connect(self._local.address)
        if self._local:
            self._local.keep_running(min(self._count or core_count(), len(self._waiting) + len(self._running)))
        self._send_waiting()

    def next_finished(self) -> Finished:
        """Wait for a job. If the machines fail and not the job, raise InputError."""
        while True:
            self.dispatch()
            if self._client is None:
                key, job = self._waiting.popleft()
                return Finished(key, attempt(job), unpromised_platform())
            try:
                future = self._done.get(timeout=_SECONDS_BETWEEN_CHECKS)
            except queue.Empty:
                continue
            with self._lock:
                key, job = self._running.pop(future)
            reply = _reply_of(future)
            if not reply.is_refused:
                return Finished(key, reply.value, self._platform_of(reply))
            self._refuse(reply)
            self._waiting.appendleft((key, job))

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._waiting.clear()
        # Closing under a running job makes Dask log errors that are no news.
        disabled = logging.root.manager.disable
        logging.disable(logging.CRITICAL)
        try:
            self._stack.close()
        finally:
            logging.disable(disabled)

    def _send_waiting(self) -> None:
        with self._lock:
            while self._client and self._waiting and self._free_workers > 0:
                # The job leaves the queue only once it is packed, so that a failure recurs in the runner's own thread.
                packed = _packed(self._waiting[0][1])
                key, job = self._waiting.popleft()
                future = self._client.submit(
                    run_on_worker,
                    __version__,
                    packed,
                    must_agree=self._local is None,
                    key=f"{self._topic}-{uuid.uuid4().hex}",
                    priority=-next(self._order),
                    workers=self._others,
                    allow_other_workers=self._others is not None,
                )
                self._running[future] = key, job
                self._free_workers -= 1
                future.add_done_callback(self._on_done)

    def _on_done(self, future: Any) -> None:
        """Runs in one of Dask's threads, so a worker gets its next job even while the runner is busy."""
        with self._lock:
            self._free_workers += 1
        try:
            with contextlib.suppress(InputError):
                self._send_waiting()
        finally:
            self._done.put(future)

    def _platform_of(self, reply: Reply) -> str:
        if self._local:
            self._local.note_progress()
        elif self._refused:
            self._others = self._usable_workers()  # the cluster may have grown
        proof = reply.proof
        # Alike workers get one line between them, and local ones only if something is amiss.
        if str(proof) not in self._described and not (self._local and proof.agrees):
            self._described.add(str(proof))
            log.log(logging.INFO if proof.agrees else logging.WARNING, "Worker %s: %s", reply.worker, proof)
        return "" if proof.is_promised and proof.agrees else proof.platform

    def _refuse(self, reply: Reply) -> None:
        if reply.address not in self._refused:
            self._refused[reply.address] = reply
            log.warning("Worker %s is refused, and its jobs go to the others: %s", reply.worker, reply.proof)
        self._others = self._usable_workers()
        if not self._others:
            names = ", ".join(each.worker for each in self._refused.values())
            raise InputError(f"no worker of the cluster gives rcc's numbers ({names}); repair or replace it, {_RESUME}")

    def _usable_workers(self) -> list[str]:
        return [address for address in self._client.nthreads() if address not in self._refused]

    def _needs_cluster(self) -> bool:
        if self._count is None:
            return len(self._waiting) > 1 and self._steps_asked > _WORTH_A_CLUSTER and core_count() > 1
        return self._count > 1 and bool(self._waiting)

    def _connect(self, address: str) -> None:
        from distributed import Client

        try:
            self._client = Client(address, set_as_default=False, timeout=15)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}; check the address") from error
        self._stack.callback(self._client.close)
        self._client.subscribe_topic(self._topic, _log_message)
        if self._scheduler and not self._client.nthreads():
            log.warning("The cluster has no workers yet; work starts when one joins.")


def _log_message(event: tuple[float, dict[str, Any]]) -> None:
    _, message = event
    log.log(message["level"], "%s", message["text"])


def _packed(job: Callable[[], Any]) -> bytes:
    try:
        return cloudpickle.dumps(job)
    except Exception as error:  # whatever a user's objects raise
        raise InputError(
            f"your family or task cannot be sent to a worker ({error}); keep open files and locks out of it, or use "
            "--workers 1"
        ) from error


def _reply_of(future: Any) -> Reply:
    from distributed import KilledWorker

    try:
        return cloudpickle.loads(future.result())
    except KilledWorker as error:
        raise InputError(
            f"{error.allowed_failures + 1} workers in turn died during one job, as on pre-empted nodes or out of "
            f"memory. No design was marked as failed; check the machines, {_RESUME}"
        ) from error
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"the Dask cluster could not run a job ({type(error).__name__}: {error}); check that it is up and has "
            f"rcc installed, {_RESUME}"
        ) from error
