"""The trainer that a user names: finding it, identifying it, building it, and finding it again for a stored reward."""

import inspect
from pathlib import Path
from typing import Any

import numpy as np

from rcc import user_code
from rcc.basics.errors import InputError, require_whole, unknown
from rcc.options.groups import TRAINERS
from rcc.policy.trainers.evolution import EvolutionStrategy
from rcc.policy.trainers.trainer import Trainer
from rcc.user_code import consent
from rcc.user_code.own_class import OwnClass, built_with
from rcc.values.body import Body
from rcc.values.declarations import IMPORTED, TrainingDeclaration

PPO, EVOLUTION = TRAINERS
CHECKPOINTS = 16

_MAX_ENVS = 256
_named_here: dict[str, type[Trainer]] = {}
"""The classes that this process was given, by the id of their code."""


class ChosenTrainer:
    """Any but PPO, which has no class."""

    def __init__(self, kind: type[Trainer], reference: str = "") -> None:
        self.kind = kind
        self.own = None if kind is EvolutionStrategy else OwnClass(kind, "trainer", [EvolutionStrategy])
        self.name, self.code = (kind.__name__, self.own.id) if self.own else (EVOLUTION, "")
        self.reference = reference or (self.own.reference if self.own else EVOLUTION)
        """What `--trainer` would take. Empty for a class that no command can import."""
        if self.own and self.name in (*TRAINERS, IMPORTED):
            raise InputError(f"{self.name} cannot name a trainer of your own; give your class another name")
        require_whole(f"num_envs of trainer {self.name}", kind.num_envs, 1, _MAX_ENVS)
        self.num_envs = int(kind.num_envs)
        self.checkpoints = CHECKPOINTS if inspect.isgeneratorfunction(kind.train) else 1
        self.makes_networks = kind.act is EvolutionStrategy.act
        """Whether its weights are those of an ordinary `Policy`."""

    @classmethod
    def of(cls, given: Any) -> "ChosenTrainer | None":
        """From a built-in name, 'module:Name' or a subclass of Trainer. Never pass it a name from a file."""
        if given is None or (isinstance(given, str) and given in TRAINERS):
            return cls(EvolutionStrategy) if given == EVOLUTION else None
        chosen = (
            given if isinstance(given, cls) else cls(_trainer_class(given), given if isinstance(given, str) else "")
        )
        _named_here[chosen.code] = chosen.kind
        return chosen

    @classmethod
    def declared(cls, declaration: TrainingDeclaration) -> "ChosenTrainer | None":
        """A declaration may be anyone's, so only code that the user has named, now or in this folder, is looked at."""
        name, code = declaration.trainer, declaration.trainer_code
        if not code:
            if name not in ("", EVOLUTION):
                raise InputError(f"declaration {declaration.id} has a trainer that this rcc lacks; upgrade rcc")
            return cls.of(name or None)
        named: list[Any] = [_named_here[code]] if code in _named_here else sorted(consent.named_for(_note(code)))
        for chosen in map(cls.of, named):
            if chosen and (chosen.name, chosen.code) == (name, code):
                return chosen
        if named:
            raise InputError(f"trainer {name} has changed since it was {code}; give its code of then with --trainer")
        raise consent.NotNamedError(
            f"the policy needs the code of trainer {name:.60} ({code:.20}), and rcc runs only code that you name; if "
            f"you have it and trust it, give --trainer module:{name:.60}"
        )

    def most_steps(self, steps: int, horizon: int) -> int:
        """What it may take of a budget of `steps`: enough more to finish the episodes that are under way."""
        return steps + self.num_envs * horizon

    def remember(self) -> None:
        """So that later commands in this folder need no `--trainer`."""
        if self.own and self.reference:
            consent.note_named(_note(self.code), [self.reference])

    def build(self, body: Body, steps: int, seed: int) -> Trainer:
        trainer = built_with(self.kind, {"body": body, "steps": steps, "rng": np.random.default_rng(seed)})
        if trainer.num_envs != self.num_envs:
            raise ValueError("num_envs belongs in the class, and not in __init__")
        return trainer


def _note(code: str) -> str:
    """A module's name means one file only within one folder."""
    return f"{code} in {Path.cwd()}"


def _trainer_class(given: Any) -> type[Trainer]:
    if isinstance(given, str) and ":" not in given:
        raise unknown("trainer", given, TRAINERS, f"choose from {', '.join(TRAINERS)}, or give module:Name")
    found = user_code.load(given, "trainer") if isinstance(given, str) else given
    if isinstance(found, Trainer):
        raise InputError(
            f"each training builds its own trainer; give the class {type(found).__name__}, not an instance"
        )
    if not (isinstance(found, type) and issubclass(found, Trainer)):
        raise InputError(f"{given!r:.80} is not a trainer; subclass rcc.Trainer")
    if inspect.isabstract(found):
        raise InputError(f"trainer {found.__name__} is incomplete; give it both `train` and `act`")
    return found
