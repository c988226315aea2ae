"""Measuring a body's competence: the family, the environment and the search that a score depends on."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib import metadata
from typing import TYPE_CHECKING, Any

from rcc.basics.errors import require_whole
from rcc.competence.custom import FamilyLike, code_id, resolve_family
from rcc.competence.families import Family, is_built_in
from rcc.options.derived import checked, complete
from rcc.options.groups import FAMILY, MAX_ROLLOUTS, MeasureSeed, Measuring
from rcc.procedure import Procedure
from rcc.tasks.environment import Environment
from rcc.values.body import Body
from rcc.values.declarations import CompetenceDeclaration, FamilyDeclaration

if TYPE_CHECKING:
    from rcc.competence.measurement import Measurement

FRESH_RESTARTS = 3


@dataclass(frozen=True, eq=False)
class MeasuringProcedure(Procedure):
    extensions = (".json",)

    family: Family
    environment: Environment
    budget: int
    restarts: tuple[int, ...]
    """The restarts' numbers. Each fixes its own draws."""
    seed: int
    sampler: str

    def __post_init__(self) -> None:
        complete(
            Measuring, vars(self) | {"restarts": len(self.restarts)}
        )  # also for settings from a stored declaration
        require_whole("budget times restarts", self.budget * len(self.restarts), 1, MAX_ROLLOUTS)
        _ = self.declaration  # probes a user's family, so that a faulty one is refused at once

    @classmethod
    def of(cls, environment: Environment, family: FamilyLike = FAMILY, **options: Any) -> "MeasuringProcedure":
        """`options` are those of `Measuring`, and the `seed`."""
        settings, seed = complete(Measuring, options), checked("seed", MeasureSeed, options.get("seed"))
        settings["restarts"] = tuple(range(settings["restarts"]))
        return cls(resolve_family(family), environment, seed=seed, **settings)

    def fresh(self, used: Iterable[int] = ()) -> "MeasuringProcedure":
        """The same, at restarts that are neither its own nor among those `used` elsewhere."""
        first = max((*self.restarts, *used)) + 1
        return replace(self, restarts=tuple(range(first, first + FRESH_RESTARTS)))

    @cached_property
    def declaration(self) -> CompetenceDeclaration:
        family = self.family
        declared_family = FamilyDeclaration(
            family.name,
            tuple((name, float(low), float(high)) for name, (low, high) in family.bounds.items()),
            float(family.centre),
            float(family.amplitude),
            float(family.dt),
            "" if is_built_in(family) else code_id(family, self.environment.horizon),
        )
        return CompetenceDeclaration(
            self.environment.declaration,
            declared_family,
            self.sampler,
            int(self.budget),
            self.restarts,
            int(self.seed),
            "" if self.sampler == "random" else _optuna_release(),
        )

    @property
    def simulated_steps(self) -> int:
        environment = self.environment
        episodes = self.budget * len(environment.choosing) + environment.has_held_out * len(environment.episodes)
        return len(self.restarts) * episodes * environment.horizon

    @property
    def user_code(self) -> tuple[type, ...]:
        return (*super().user_code, type(self.family))

    def run(self, body: Body) -> "Measurement":
        from rcc.competence.optimizer import run_measurement  # loads Optuna

        return run_measurement(body, self)

    def restore(self, body: Body, files: Mapping[str, bytes]) -> "Measurement":
        from rcc.competence.measurement import Measurement  # which imports this module

        try:
            return Measurement.from_dict(json.loads(files[".json"]), self)
        except (KeyError, TypeError) as error:
            raise ValueError(f"the trials are incomplete ({error})") from error


@cache
def _optuna_release() -> str:
    return ".".join(metadata.version("optuna").split(".")[:2])
