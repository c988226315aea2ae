"""Everything that a competence score depends on, apart from the body."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import metadata
from typing import Any

from rcc import defaults
from rcc.competence.custom import FamilyLike, code_id, is_built_in, resolve_family
from rcc.competence.families import Family
from rcc.errors import InputError, require_at_least
from rcc.identity import Identified
from rcc.sim.environment import Environment

FRESH_RESTARTS = 3
MAX_BUDGET = 100_000


@dataclass(frozen=True, eq=False)
class Declaration(Identified):
    letter = "d"

    family: Family
    environment: Environment
    budget: int
    restarts: tuple[int, ...]
    """The restarts' numbers. Each fixes its own draws."""
    seed: int
    sampler: str
    code: str = field(init=False)
    """An id of a user's family's code; empty for a built-in family."""

    def __post_init__(self) -> None:
        require_at_least("budget", self.budget, 1)
        require_at_least("seed", self.seed, 0)
        if self.budget > MAX_BUDGET:
            raise InputError(f"budget is {self.budget}; the limit is {MAX_BUDGET:,} trials a restart")
        if self.sampler not in defaults.SAMPLERS:
            raise InputError(f"unknown sampler {self.sampler!r}; choose from {', '.join(defaults.SAMPLERS)}")
        object.__setattr__(self, "code", "" if is_built_in(self.family) else code_id(self.family))

    @classmethod
    def of(
        cls,
        environment: Environment,
        family: FamilyLike = defaults.FAMILY,
        budget: int = defaults.BUDGET,
        restarts: int = defaults.RESTARTS,
        seed: int = defaults.SEED,
        sampler: str = defaults.SAMPLER,
    ) -> "Declaration":
        require_at_least("restarts", restarts, 1)
        return cls(resolve_family(family), environment, budget, tuple(range(restarts)), seed, sampler)

    def fresh(self, used: Iterable[int] = ()) -> "Declaration":
        """The same, at restarts that are neither its own nor among those `used` elsewhere."""
        first = max((*self.restarts, *used)) + 1
        return replace(self, restarts=tuple(range(first, first + FRESH_RESTARTS)))

    def _content(self) -> dict[str, Any]:
        family = self.family
        return {
            "family": family.name,
            "bounds": [[name, float(low), float(high)] for name, (low, high) in family.bounds.items()],
            "c": float(family.centre),
            "alpha": float(family.amplitude),
            "dt": float(family.dt),
            "code": self.code,
            **self.environment.declared(),
            "sampler": self.sampler,
            "budget": int(self.budget),
            "restarts": list(self.restarts),
            "seed": int(self.seed),
            # Optuna's releases change how its other samplers choose.
            **({} if self.sampler == "random" else {"optuna": _optuna_release()}),
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Declaration) and self.id == other.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __str__(self) -> str:
        family = self.family
        code = f", code {self.code}" if self.code else ""
        return (
            f"{family.name} (c={family.centre:g}, alpha={family.amplitude:g}, dt={family.dt:g}{code}) on "
            f"{self.environment}; {self.sampler} search, Q={self.budget}, "
            f"restarts {','.join(map(str, self.restarts))}, seed {self.seed}"
        )

    def __repr__(self) -> str:
        return f"<Declaration {self.id}: {self}>"


@cache
def _optuna_release() -> str:
    return ".".join(metadata.version("optuna").split(".")[:2])
