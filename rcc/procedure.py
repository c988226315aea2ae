"""A procedure is a declaration together with the code that carries it out: measuring a body, training it, or
tuning its gait.

The contract, on which reuse, resuming and pairing rest:

- `run(body)` depends on the body and the declaration alone, and not on the process, the order of work or any
  global generator.
- `restore(body, result.files())` gives that result back, and raises `ValueError` if the files are damaged.
- A procedure can be pickled, and two are equal when their declarations are.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Protocol

from rcc.tasks.environment import Environment
from rcc.values.body import Body
from rcc.values.declarations import Declaration


class Result(Protocol):
    """A measurement, a training or a tuning."""

    @property
    def body(self) -> Body: ...

    @property
    def declaration(self) -> Declaration: ...

    @property
    def score(self) -> float:
        """The competence, the task reward, or a tuned gait's mean return under unseen drivers."""

    @property
    def standard_error(self) -> float | None:
        """Of the score, as a mean over held-out episodes. None without them."""

    @property
    def unstable_best(self) -> int:
        """How many of the rollouts that were chosen for the score blew up."""

    @property
    def breached(self) -> int:
        """How many of them breached. A result from before breaches were looked for is replayed to tell."""

    @property
    def breaches(self) -> int | None:
        """How many of all the rollouts that led to it breached. None if that was not looked for."""

    def files(self) -> dict[str, bytes]:
        """All of the result, by file extension."""


class Procedure(ABC):
    extensions: ClassVar[tuple[str, ...]]
    """Of the files that hold a result."""
    environment: Environment

    @property
    @abstractmethod
    def declaration(self) -> Declaration: ...

    @property
    @abstractmethod
    def simulated_steps(self) -> int:
        """About how many steps one run simulates."""

    @property
    def user_code(self) -> tuple[type, ...]:
        """The classes that a worker may lack, and that must travel with the job."""
        return self.environment.user_code

    @abstractmethod
    def run(self, body: Body) -> Result: ...

    @abstractmethod
    def restore(self, body: Body, files: Mapping[str, bytes]) -> Result: ...

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Procedure) and self.declaration == other.declaration

    def __hash__(self) -> int:
        return hash(self.declaration)

    def __str__(self) -> str:
        return str(self.declaration)
