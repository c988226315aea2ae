"""A procedure is a declaration together with the code that carries it out: measuring a body, training it, or
tuning its gait.

The contract, on which reuse, resuming and pairing rest:

- `run(body)` depends on the body and the declaration alone, and not on the process, the order of work or any
  global generator.
- `restore(body, result.files())` gives that result back, and raises `ValueError` if the files are damaged.
- A procedure can be pickled, and two are equal when their declarations are.

A new kind is one module with a `Procedure` and its `Result`, and a `Declaration`. The table, the store, the export and
the animation ask only for what those three classes name.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from rcc.table import BREACHES, STANDARD_ERROR
from rcc.tasks.environment import Environment
from rcc.tasks.episodes import Returns
from rcc.tasks.rollout import Rollout
from rcc.values.body import Body
from rcc.values.declarations import Declaration


class Stressed(NamedTuple):
    """What a controller does under one of the conditions of `rcc stress`."""

    group: str
    condition: str
    value: float
    """The mean return, or in the group `effort` the actions' mean distance from rest."""
    unstable: int
    """How many of the rollouts behind the value blew up."""

    @classmethod
    def of(cls, group: str, condition: str, played: Returns) -> "Stressed":
        return cls(group, condition, float(played.totals.mean()), int(played.unstable.sum()))


class Result(ABC):
    """A score, with the controller that earns it: a measurement, a training or a tuning."""

    body: Body
    procedure: "Procedure"

    @property
    def declaration(self) -> Declaration:
        """Everything that the score depends on, apart from the body."""
        return self.procedure.declaration

    @property
    @abstractmethod
    def score(self) -> float:
        """The competence, the task reward, or a tuned gait's mean return under unseen drivers."""

    @property
    def standard_error(self) -> float | None:
        """Of the score, as a mean over held-out episodes. None without them."""
        return None

    @property
    def first_restart(self) -> float | None:
        """The score of the first restart, if it has restarts."""
        return None

    @property
    @abstractmethod
    def unstable_best(self) -> int:
        """How many of the rollouts that were chosen for the score blew up."""

    @property
    @abstractmethod
    def breached(self) -> int:
        """How many of them breached. A result from before breaches were looked for is replayed to tell."""

    @property
    @abstractmethod
    def breaches(self) -> int | None:
        """How many of all the rollouts that led to it breached. None if that was not looked for."""

    @property
    def details(self) -> dict[str, float | str | None]:
        """What stands beside the score in a table, under the names in `rcc.table`. None leaves a cell blank."""
        return {BREACHES: self.breaches, STANDARD_ERROR: self.standard_error}

    @property
    def learning_curve(self) -> Sequence[tuple[int, float]]:
        """Steps with their returns, for the store to plot."""
        return ()

    @property
    def best_params(self) -> Mapping[str, float]:
        """Those of the best trial, if it has trials, for the store to show."""
        return {}

    @property
    @abstractmethod
    def title(self) -> str:
        """What a caption calls the controller, like "best C2 gait"."""

    @property
    def undisturbed(self) -> float:
        """What the one controller earns. The score may be a mean over others too, or be taken under faults."""
        return self.score

    @property
    def summary(self) -> str:
        """What the controller earns, and how the score differs from that."""
        return f"its {self.title} earns {self.undisturbed:.2f}"

    @abstractmethod
    def rollout(self, seed: int = 0) -> Rollout:
        """Replay the controller in the episode with this seed."""

    @abstractmethod
    def stressed(self) -> list[Stressed]:
        """The controller under each disturbance, and last under none that matters."""

    @abstractmethod
    def files(self) -> dict[str, bytes]:
        """All of the result, by file extension, as a store holds it."""

    def exported(self) -> dict[str, bytes]:
        """The files, by name, that run a trained controller without rcc."""
        return {}

    def __repr__(self) -> str:
        declaration = self.declaration
        return f"<{type(self).__name__} of {self.body.id}: {self.score:.3f} under {declaration.id}, {declaration}>"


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
    def arithmetic(self) -> str:
        """Which of `rcc.policy.arithmetic` a run would use here. Empty if it needs only the simulator's."""
        return ""

    @property
    def user_code(self) -> tuple[type, ...]:
        """The classes that a worker may lack, and that must travel with the job."""
        return self.environment.user_code

    @property
    def prerequisite(self) -> "tuple[Body, Procedure] | None":
        """The job whose result a run starts from, and would compute again unless it is `given` that."""
        return None

    def given(self, result: Result) -> "Procedure":
        """An equal procedure that holds the result of its `prerequisite`."""
        return self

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
