"""How to measure or train an existing design: as its own search did, except where the user says otherwise."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from rcc.basics.errors import InputError
from rcc.basics.identity import derived_seed
from rcc.competence.custom import FamilyLike, resolve_family, with_dt
from rcc.competence.families import FAMILIES
from rcc.competence.procedure import MeasuringProcedure
from rcc.lab.own_tasks import TaskFinder
from rcc.options import defaults
from rcc.policy.procedure import TrainingProcedure
from rcc.policy.recipes import Recipe
from rcc.table import REWARD, SEARCH, DesignTable, competence
from rcc.tasks.environment import Environment, TaskLike
from rcc.values.declarations import CompetenceDeclaration, Declaration, TrainingDeclaration
from rcc.values.physics import Physics


@dataclass(frozen=True)
class Overrides:
    """Settings for new scores. One that is None is as the design's search declared it, or else the default."""

    family: tuple[FamilyLike, ...] = ()
    budget: int | None = None
    restarts: int | None = None
    seed: int | None = None
    sampler: str | None = None
    physics: Physics | None = None
    backend: str = defaults.BACKEND
    ppo_steps: int | None = None
    recipe: str | Recipe | None = None
    ppo: Any = None
    allow_breaches: bool = False

    @property
    def changes_measurement(self) -> bool:
        settings = (self.budget, self.restarts, self.seed, self.sampler, self.physics)
        return self.allow_breaches or any(each is not None for each in settings)

    @property
    def changes_training(self) -> bool:
        return any(each is not None for each in (self.ppo_steps, self.recipe, self.ppo, self.physics))

    def environment(self, task: TaskLike, inherited: Declaration | None = None) -> Environment:
        usual = inherited.environment.physics if inherited else Physics()
        allow_breaches = self.allow_breaches or bool(inherited and inherited.environment.allow_breaches)
        return Environment(task, self.physics or usual, self.backend, allow_breaches)

    def measuring(
        self, environment: Environment, family: FamilyLike, inherited: CompetenceDeclaration | None = None
    ) -> MeasuringProcedure:
        settings: dict[str, Any] = {}
        if inherited:
            settings = {"budget": inherited.budget, "restarts": len(inherited.restarts)}
            settings |= {"seed": inherited.seed, "sampler": inherited.sampler}
        given = {"budget": self.budget, "restarts": self.restarts, "seed": self.seed, "sampler": self.sampler}
        settings |= {name: value for name, value in given.items() if value is not None}
        return MeasuringProcedure.of(environment, family, **settings)

    def training(
        self, environment: Environment, seed: int, inherited: TrainingDeclaration | None = None
    ) -> TrainingProcedure:
        recipe = Recipe.from_declaration(inherited) if inherited else defaults.RECIPE
        steps = inherited.steps if inherited else defaults.PPO_STEPS
        return TrainingProcedure.of(
            environment,
            Recipe.of(self.recipe or recipe, self.ppo),
            steps if self.ppo_steps is None else self.ppo_steps,
            inherited.seed if inherited else seed,
        )


class Procedures:
    """The procedures for the rows of one table. It computes nothing, and writes nothing.

    `whole` is the table that these rows were chosen from.
    """

    def __init__(
        self, table: DesignTable, overrides: Overrides, tasks: TaskFinder, whole: DesignTable | None = None
    ) -> None:
        self.overrides, self._tasks = overrides, tasks
        # A copy, so that scores filled in later do not change what a search is taken to have done.
        self._table = DesignTable(table.rows.copy(), table.declarations)
        self._whole = whole or self._table
        self._code = dict(map(self._named, overrides.family or [self._usual_family()]))
        self.families = list(self._code)
        """The names of the families that the command works on."""
        self._searches = table.rows.groupby(SEARCH).groups
        self._measuring: dict[tuple[Any, str], MeasuringProcedure] = {}

    def only_family(self, command: str) -> str:
        if self.families[1:]:
            raise InputError(f"{command} works on one family, and got {', '.join(self.families)}; give one")
        return self.families[0]

    def has_own_code(self, family: str) -> bool:
        """Whether the user gave this family as code, and not just by its name."""
        return self._code.get(family, family) != family

    def can_measure(self, family: str) -> bool:
        return family in FAMILIES or self.has_own_code(family)

    def measuring(self, index: int, family: str) -> MeasuringProcedure:
        key = (self._search_of(index), family)
        if key not in self._measuring:
            self._measuring[key] = self._measuring_with(self.overrides, index, family)
        return self._measuring[key]

    def fresh_measuring(self, index: int, family: str) -> MeasuringProcedure:
        """At restarts that the row's search never used."""
        inherited = self.inherited(index, family)
        return self.measuring(index, family).fresh(inherited.restarts if inherited else ())

    def departs_from_searches(self, indices: Iterable[int], family: str) -> bool:
        """Whether the options differ from how these rows were measured. Such scores are kept apart from theirs."""
        if not self.overrides.changes_measurement:
            return False
        as_searched = Overrides(backend=self.overrides.backend)
        one_a_search = {self._search_of(index): index for index in indices}.values()
        return any(
            self.inherited(index, family)
            and self._measuring_with(as_searched, index, family) != self.measuring(index, family)
            for index in one_a_search
        )

    def inherited(self, index: int, family: str) -> CompetenceDeclaration | None:
        """How the row's search was measured: under this family if it was, or else under another.

        One that was never measured, like an import, follows its task's other searches, so that they can be compared.
        """
        columns = [competence(each) for each in (family, *self.families, *self._whole.families)]
        search, rows = self._searches[self._search_of(index)], self._whole.rows
        found = self._table.usual_declaration(search, columns)
        if found is None:
            found = self._whole.usual_declaration(
                rows.index[rows["task"] == self._table.rows.at[index, "task"]], columns
            )
            if found and (trained := self._table.usual_declaration(search, [REWARD])):
                found = replace(found, environment=trained.environment)
        return found if isinstance(found, CompetenceDeclaration) else None

    def own_training(self, index: int) -> TrainingDeclaration | None:
        """The declaration of the row's reward, if rcc trained it. That survives an export and an import."""
        declaration = self._table.declaration(index, REWARD)
        return declaration if isinstance(declaration, TrainingDeclaration) else None

    def training(self, index: int) -> TrainingProcedure:
        inherited = self._table.declaration(index, REWARD) or self.inherited(index, self.families[0])
        environment = self._environment(self.overrides, index, inherited)
        own = self.own_training(index)
        if own and not self.overrides.changes_training:
            environment = environment.with_episodes_of(own.environment)
        return self.overrides.training(environment, int(self._table.rows.at[index, "seed"]), own)

    def retraining(self, index: int) -> TrainingProcedure:
        """Twice the budget, at a new seed."""
        first = self.training(index)
        environment = self.overrides.environment(first.environment.definition, first.declaration)
        return replace(
            first, environment=environment, steps=2 * first.steps, seed=derived_seed(first.seed, "retraining")
        )

    def as_declared(self, declaration: Declaration) -> MeasuringProcedure | TrainingProcedure:
        """The procedure that made a score. Raises InputError if this installation cannot repeat it."""
        as_is = Overrides(backend=self.overrides.backend)
        environment = as_is.environment(self._tasks.declared(declaration.environment), declaration)
        environment = environment.with_episodes_of(declaration.environment)
        procedure: MeasuringProcedure | TrainingProcedure
        match declaration:
            case CompetenceDeclaration():
                measuring = as_is.measuring(environment, self._family(declaration.family.name), declaration)
                family = with_dt(measuring.family, declaration.family.dt)
                procedure = replace(measuring, family=family, restarts=declaration.restarts)
            case TrainingDeclaration():
                procedure = as_is.training(environment, declaration.seed, declaration)
            case _:
                raise InputError("its training was not declared")
        if procedure.declaration != declaration:
            raise InputError(f"here its settings give the declaration {procedure.declaration.id}, not {declaration.id}")
        return procedure

    def _measuring_with(self, overrides: Overrides, index: int, family: str) -> MeasuringProcedure:
        inherited = self.inherited(index, family)
        trained = self._table.usual_declaration(self._searches[self._search_of(index)], [REWARD])
        environment = self._environment(overrides, index, inherited or trained)
        return overrides.measuring(environment, self._family(family), inherited)

    def _environment(self, overrides: Overrides, index: int, inherited: Declaration | None) -> Environment:
        if inherited:
            return overrides.environment(self._tasks.declared(inherited.environment), inherited)
        return overrides.environment(self._tasks.named(self._table.rows.at[index, "task"]))

    def _family(self, name: str) -> FamilyLike:
        if not self.can_measure(name):
            raise InputError(f"measuring under {name} needs its code; give --family module:{name}")
        return self._code.get(name, name)

    def _search_of(self, index: int) -> tuple[Any, ...]:
        return tuple(self._table.rows.at[index, column] for column in SEARCH)

    def _usual_family(self) -> str:
        measured = self._table.families
        if defaults.FAMILY in measured or not measured:
            return defaults.FAMILY
        return max(measured, key=lambda family: self._table.rows[competence(family)].count())

    def _named(self, family: FamilyLike) -> tuple[str, FamilyLike]:
        """A user's family that the table already holds can be analysed by its name alone."""
        if isinstance(family, str) and family in self._table.families:
            return family, family
        return resolve_family(family).name, family
