"""What happens around one job, in whichever process runs it."""

import logging
import socket
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cloudpickle

from rcc.basics.errors import InputError
from rcc.proof import Proof, prove
from rcc.user_code.data_files import UndeclaredFileError
from rcc.version import __version__


@dataclass(frozen=True)
class Failure:
    """The job itself raised an error, and would on any machine."""

    error: str
    details: str = ""


@dataclass(frozen=True)
class Reply:
    """What a worker sends back."""

    worker: str
    """Its name and its machine's, for messages."""
    address: str
    proof: Proof
    is_refused: bool
    """The job was not run, because the worker's numbers differ where they should not."""
    value: Any = None


def attempt(job: Callable[[], Any]) -> Any:
    """The job's result, or a Failure. A fault of the machine is no result, so it stops the command."""
    try:
        return job()
    except (ImportError, MemoryError, OSError) as error:
        raise InputError(
            f"a worker cannot work ({type(error).__name__}: {error}); repair its install, memory or disk, then run "
            "the same command to resume"
        ) from error
    except UndeclaredFileError:
        raise
    except Exception as error:
        cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return Failure(cause, traceback.format_exc())


def run_on_worker(version: str, job: bytes, must_agree: bool) -> bytes:
    """Jobs and replies travel as bytes, so that a worker with another rcc is named before anything is unpacked."""
    from distributed import get_worker
    from threadpoolctl import threadpool_limits

    worker = get_worker()
    name = f"{worker.name} on {socket.gethostname()}"
    if version != __version__:
        raise InputError(f"worker {name} has rcc {__version__} and the runner {version}; install the same on both")
    threadpool_limits(1)
    if _send_to_runner not in (filters := logging.getLogger("rcc").filters):
        filters.insert(0, _send_to_runner)  # before the runner's own, where workers are threads of its process
    proof = prove()
    is_refused = must_agree and proof.is_promised and not proof.agrees
    value = None if is_refused else attempt(cloudpickle.loads(job))
    return cloudpickle.dumps(Reply(name, worker.address, proof, is_refused, value))


def _send_to_runner(record: logging.LogRecord) -> bool:
    """A filter that hands a job's message to its runner at once, in place of printing it here.

    The runner listens on the part of the job's key before the last dash.
    """
    from distributed import get_worker

    try:
        worker = get_worker()
        topic = worker.get_current_task().rpartition("-")[0]
    except (KeyError, ValueError):  # not from a job, as when the workers are threads of the runner
        return True
    worker.log_event(topic, {"level": record.levelno, "text": record.getMessage()})
    return False
