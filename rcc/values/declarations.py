"""Declarations: everything that a number depends on, apart from the body.

A declaration is plain, frozen data. It has the same type whether it was just made or was read from a store or a
table, and its `id` is a hash of its content. A field that was added after the first release enters the content only
when it is not at its default, so that older ids stay as they are.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from rcc.basics.errors import InputError
from rcc.basics.identity import content_id
from rcc.values.body import Body
from rcc.values.faults import DriverFaults
from rcc.values.physics import Physics

IMPORTED = "imported"
"""The arm, selection rule or recipe of an imported design whose file does not name it."""
GIVEN = "given"
"""The recipe of a reward that a caller of `evaluate` found."""


@dataclass(frozen=True)
class EnvironmentDeclaration:
    """The task and the physics in which a body ran."""

    task: str
    horizon: int
    physics: Physics
    simulator: str
    task_code: str = ""
    """A hash of the world and the code of a user's own task. Empty for EvoGym's tasks."""
    episodes: tuple[int, ...] = ()
    """The seeds of the episodes that a return is the mean of. Empty for a task without chance."""
    choosing: tuple[int, ...] = ()
    """The seeds of the episodes on which a gait or a checkpoint is chosen. Empty if they are the same ones."""
    allow_breaches: bool = False
    """Whether a breach earns what EvoGym gives for it."""

    def content(self) -> dict[str, Any]:
        content = {
            "task": self.task,
            "horizon": self.horizon,
            "physics": asdict(self.physics),
            "simulator": self.simulator,
        }
        seeds = _filled(episodes=list(self.episodes), choosing=list(self.choosing))
        return content | seeds | _filled(task_code=self.task_code, allow_breaches=self.allow_breaches)

    @classmethod
    def from_content(cls, content: Mapping[str, Any]) -> "EnvironmentDeclaration":
        return cls(
            content["task"],
            content["horizon"],
            Physics(**content["physics"]),
            content["simulator"],
            content.get("task_code", ""),
            tuple(content.get("episodes", ())),
            tuple(content.get("choosing", ())),
            content.get("allow_breaches", False),
        )

    def __str__(self) -> str:
        code = f" (world and code {self.task_code})" if self.task_code else ""
        episodes = f", mean of episodes {_listed(self.episodes)}" if self.episodes else ""
        if self.choosing:
            episodes = f", mean of {len(self.episodes)} episodes after a choice on {len(self.choosing)} others"
        breaches = ", breaches allowed" if self.allow_breaches else ""
        return f"{self.task}{code}, {self.horizon} steps{episodes}{breaches}, {self.physics}, {self.simulator}"


@dataclass(frozen=True)
class FamilyDeclaration:
    """A controller family, without its code."""

    name: str
    bounds: tuple[tuple[str, float, float], ...]
    """Each parameter's name, lowest value and highest value."""
    centre: float
    amplitude: float
    dt: float
    code: str
    """A hash of the code of a user's own family. Empty for a built-in family."""

    def __str__(self) -> str:
        code = f", code {self.code}" if self.code else ""
        return f"{self.name} (c={self.centre:g}, alpha={self.amplitude:g}, dt={self.dt:g}{code})"


@dataclass(frozen=True, eq=False, repr=False)
class Declaration(ABC):
    """What the declarations of a competence score and of a task reward share. Equal ids mean equal declarations."""

    letter: ClassVar[str]
    """The first character of the id."""
    kind: ClassVar[str]
    """What it declares: a measurement, a training or a tuning."""
    controller: ClassVar[str]
    """What earns its number: a gait, a tuned gait or a policy. Empty if that is not at hand."""
    folder: ClassVar[str]
    """Where a run keeps the files of its result."""

    environment: EnvironmentDeclaration
    _stored_summary: str = field(default="", init=False)

    @abstractmethod
    def content(self) -> dict[str, Any]:
        """All that the id is a hash of."""

    @abstractmethod
    def _describe(self) -> str: ...

    @property
    def family_name(self) -> str | None:
        """The family that was searched; None for a task reward."""
        return None

    @property
    def purpose(self) -> str:
        """What it gives a builder, like "policy" or "tuned C2 gait"."""
        *adjectives, noun = self.controller.split(" ")
        return " ".join(filter(None, [*adjectives, self.family_name, noun]))

    def tolerates(self, other: "Declaration") -> bool:
        """Whether it may stand in one run with the other. That needs the other to say the same of it."""
        ours, theirs = self.environment, other.environment
        return (ours.physics, ours.task_code) == (theirs.physics, theirs.task_code)

    @property
    def varies_by_processor(self) -> bool:
        """Whether its sampler's draws may differ from one processor to another."""
        return False

    @property
    def comparison_key(self) -> str:
        """Numbers may be ranked and pooled when their declarations have the same key."""
        return self.id

    @property
    def heir_key(self) -> str:
        """The `comparison_key` of the trainings that descend from it. An arm that inherits pools on this."""
        return self.comparison_key

    @cached_property
    def id(self) -> str:
        return content_id(self.letter, self.content())

    def to_dict(self) -> dict[str, Any]:
        """The form in which stores, tables and `--json` hold it. `read_declaration` reverses this."""
        return {"id": self.id, "summary": str(self), **self.content()}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Declaration) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __str__(self) -> str:
        return self._stored_summary or self._describe()

    def __repr__(self) -> str:
        return f"<Declaration {self.id}: {self}>"


@dataclass(frozen=True, eq=False, repr=False)
class CompetenceDeclaration(Declaration):
    """Which family was searched, and how hard."""

    letter = "d"
    kind = "measurement"
    controller = "gait"
    folder = "competence"

    family: FamilyDeclaration
    sampler: str
    budget: int
    restarts: tuple[int, ...]
    """The restarts' numbers. Each fixes its own draws."""
    seed: int
    optuna: str = ""
    """Optuna's release, under the samplers whose choices change with it."""

    @property
    def family_name(self) -> str:
        return self.family.name

    @property
    def varies_by_processor(self) -> bool:
        return self.sampler in ("tpe", "cmaes")

    @property
    def is_fresh(self) -> bool:
        """Whether its restarts come after those of a search, so that selection never saw them."""
        return self.restarts[0] > 0

    def tolerates(self, other: Declaration) -> bool:
        if not isinstance(other, CompetenceDeclaration):
            return super().tolerates(other)
        same_restarts = self.restarts == other.restarts or self.is_fresh or other.is_fresh
        same_search = (self.budget, self.seed, self.sampler) == (other.budget, other.seed, other.sampler)
        return same_restarts and same_search and super().tolerates(other)

    def content(self) -> dict[str, Any]:
        family = self.family
        return {
            "family": family.name,
            "bounds": [list(bound) for bound in family.bounds],
            "c": family.centre,
            "alpha": family.amplitude,
            "dt": family.dt,
            "code": family.code,
            **self.environment.content(),
            "sampler": self.sampler,
            "budget": self.budget,
            "restarts": list(self.restarts),
            "seed": self.seed,
            **_filled(optuna=self.optuna),
        }

    def _describe(self) -> str:
        search = f"{self.sampler} search, Q={self.budget}, restarts {_listed(self.restarts)}, seed {self.seed}"
        caveat = " (its draws may depend on the processor)" if self.varies_by_processor else ""
        return f"{self.family} on {self.environment}; {search}{caveat}"


class Ancestor(NamedTuple):
    """A training that another starts from. Its reward tells its weights from any others of that declaration."""

    body: Body
    declaration: "TrainingDeclaration"
    reward: float


@dataclass(frozen=True, eq=False, repr=False)
class TrainingDeclaration(Declaration):
    """How the controller behind a task reward was trained."""

    letter = "t"
    kind = "training"
    controller = folder = "policy"

    recipe: str
    ppo: Mapping[str, Any]
    """PPO's settings, as JSON values. Empty under another trainer, whose name is then the `recipe` too."""
    steps: int
    seed: int
    trainer: str = ""
    """Empty for PPO."""
    trainer_code: str = ""
    """A hash of the code of a user's own trainer."""
    ancestors: tuple[Mapping[str, Any], ...] = ()
    """The line of trainings that it starts from, the oldest first. A line may be hundreds long, so each holds only its
    body, its reward, and what its own content has otherwise than the next one's."""

    @property
    def is_inherited(self) -> bool:
        return bool(self.ancestors)

    @property
    def parent(self) -> Ancestor | None:
        if not self.ancestors:
            return None
        last = self.ancestors[-1]
        body = Body.from_text(last["body"], last.get("cuts", ""))
        return Ancestor(body, self._ancestor(len(self.ancestors) - 1), last["reward"])

    @property
    def founder(self) -> "TrainingDeclaration":
        """The training from nothing that its line began with, which may be itself."""
        return self._ancestor(0) if self.ancestors else self

    def after(self, parent: Ancestor) -> "TrainingDeclaration":
        """The same training, but from the parent's controller."""
        theirs, ours = parent.declaration._own_content(), self._own_content()
        entry = {"body": parent.body.text, **_filled(cuts=parent.body.cuts), "reward": parent.reward}
        entry |= {name: theirs.get(name) for name in theirs | ours if theirs.get(name) != ours.get(name)}
        return replace(self, ancestors=(*parent.declaration.ancestors, entry))

    @cached_property
    def comparison_key(self) -> str:  # type: ignore[override]
        """Each search trains at its own seed, so that is left out."""
        return self.heir_key if self.ancestors else replace(self, seed=0).id

    @cached_property
    def heir_key(self) -> str:  # type: ignore[override]
        """Lines differ in their bodies and their lengths, so only how they began is asked to be alike."""
        return content_id("h", [self.founder.comparison_key, self.environment.content(), self.trainer])

    def content(self) -> dict[str, Any]:
        return self._own_content() | _filled(ancestors=list(self.ancestors))

    def _own_content(self) -> dict[str, Any]:
        training = {"recipe": self.recipe, "ppo": dict(self.ppo), "steps": self.steps, "seed": self.seed}
        return training | _filled(trainer=self.trainer, trainer_code=self.trainer_code) | self.environment.content()

    def _ancestor(self, number: int) -> "TrainingDeclaration":
        content = self._own_content()
        for entry in reversed(self.ancestors[number:]):
            content |= entry
        content = {name: value for name, value in content.items() if value is not None}
        return _training_from(content | {"ancestors": self.ancestors[:number]})

    def _describe(self) -> str:
        origin = ""
        if parent := self.parent:
            line = f"training {len(self.ancestors) + 1} of its line"
            origin = f", inherited from design {parent.body.id} under {parent.declaration.id} ({line})"
        return f"{self._method()}, {self.steps:,} steps, seed {self.seed}{origin}, on {self.environment}"

    def _method(self) -> str:
        if self.trainer:
            return f"trainer {self.trainer}" + (f" (code {self.trainer_code})" if self.trainer_code else "")
        layers = "x".join(map(str, self.ppo["hidden"])) or "linear"
        own = ", ".join(f"{name}={value}" for name, value in self.ppo.get("own", {}).items())
        return f"PPO, {self.recipe} recipe ({layers})" + (f" with {own}" if own else "")


@dataclass(frozen=True, eq=False, repr=False)
class ImportedRewardDeclaration(Declaration):
    """A reward from someone else's training, of which only the task is known."""

    letter = "t"
    kind = "training"
    controller = folder = ""

    recipe: str = IMPORTED
    """Or `GIVEN`."""

    def content(self) -> dict[str, Any]:
        return {"recipe": self.recipe, **self.environment.content()}

    def _describe(self) -> str:
        return f"{self.recipe} reward on {self.environment.task}, from a training that was not declared"


@dataclass(frozen=True, eq=False, repr=False)
class TuningDeclaration(Declaration):
    """How one body's gait was fitted to a crude driver. Its number is never a competence score."""

    letter = "g"
    kind = folder = "tuning"
    controller = "tuned gait"

    start: CompetenceDeclaration
    faults: DriverFaults
    rollouts: int
    seed: int
    method: str

    @property
    def family_name(self) -> str:
        return self.start.family_name

    @property
    def varies_by_processor(self) -> bool:
        return self.start.varies_by_processor

    def tolerates(self, other: Declaration) -> bool:
        return False  # each has a run of its own, whose age tells which is the newest

    def content(self) -> dict[str, Any]:
        tuning = {"faults": asdict(self.faults), "rollouts": self.rollouts, "seed": self.seed, "method": self.method}
        return {"start": self.start.content(), **tuning, **self.environment.content()}

    def _describe(self) -> str:
        search = f"{self.rollouts:,} rollouts ({self.method}), seed {self.seed}, from {self.start.id}"
        return f"{self.start.family} on {self.environment}; tuned for {self.faults} in {search}"


def read_declaration(stored: Mapping[str, Any]) -> Declaration:
    """The declaration that `to_dict` wrote. One whose content no longer matches its id is refused."""
    try:
        declaration = _from_content(stored)
        object.__setattr__(declaration, "_stored_summary", str(stored["summary"]))
        is_intact = declaration.to_dict() == stored
    except (InputError, KeyError, TypeError, ValueError):
        is_intact = False
    if not is_intact:
        raise InputError(
            f"declaration {stored.get('id')!r} was edited, or is from a newer rcc; export the table again, or upgrade"
        )
    return declaration


def _from_content(content: Mapping[str, Any]) -> Declaration:
    if "ppo" in content:
        return _training_from(content)
    environment = EnvironmentDeclaration.from_content(content)
    if "start" in content:
        start, faults = _from_content(content["start"]), DriverFaults(**content["faults"])
        if not isinstance(start, CompetenceDeclaration):
            raise TypeError("a tuning starts from a measurement")
        return TuningDeclaration(environment, start, faults, content["rollouts"], content["seed"], content["method"])
    if "family" in content:
        bounds = tuple((name, low, high) for name, low, high in content["bounds"])
        family = FamilyDeclaration(
            content["family"], bounds, content["c"], content["alpha"], content["dt"], content["code"]
        )
        return CompetenceDeclaration(
            environment,
            family,
            content["sampler"],
            content["budget"],
            tuple(content["restarts"]),
            content["seed"],
            content.get("optuna", ""),
        )
    return ImportedRewardDeclaration(environment, GIVEN if content["recipe"] == GIVEN else IMPORTED)


def _training_from(content: Mapping[str, Any]) -> TrainingDeclaration:
    ancestors = tuple(content.get("ancestors", ()))
    if not all(isinstance(each["body"], str) and isinstance(each["reward"], float) for each in ancestors):
        raise TypeError("an ancestor has a body and a reward")
    return TrainingDeclaration(
        EnvironmentDeclaration.from_content(content),
        content["recipe"],
        content["ppo"],
        content["steps"],
        content["seed"],
        content.get("trainer", ""),
        content.get("trainer_code", ""),
        ancestors,
    )


def _filled(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def _listed(numbers: tuple[int, ...]) -> str:
    return ",".join(map(str, numbers))
