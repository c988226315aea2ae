"""How to measure or train a design: as its own search did, except where the options say otherwise."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from rcc.basics.errors import InputError
from rcc.basics.identity import derived_seed
from rcc.competence.custom import FamilyLike, resolve_family, with_dt
from rcc.competence.families import FAMILIES
from rcc.competence.measurement import FRESH_RESTARTS, MeasuringProcedure
from rcc.lab.own_tasks import TaskFinder
from rcc.options import defaults
from rcc.options.derived import options_in, set_in
from rcc.options.groups import FAMILY, Measuring, Remeasuring, Scoring, Training
from rcc.policy.recipes import Recipe
from rcc.policy.trainers.chosen import ChosenTrainer
from rcc.policy.training import TrainingProcedure
from rcc.table import REWARD, SEARCH, DesignTable, competence
from rcc.tasks.environment import Environment
from rcc.tasks.own import TaskLike
from rcc.values.declarations import CompetenceDeclaration, Declaration, TrainingDeclaration

Options = Mapping[str, Any]
"""A command's options. One that is None or absent is as the `inherited` declaration has it, or else the default."""


def environment_for(options: Options, task: TaskLike, inherited: Declaration | None = None) -> Environment:
    given = {name: value for name, value in set_in(Scoring, options).items() if value}
    return Environment(task, **(set_in(Scoring, vars(inherited.environment)) if inherited else {}) | given)


def measuring_for(
    options: Options, environment: Environment, family: FamilyLike, inherited: CompetenceDeclaration | None = None
) -> MeasuringProcedure:
    return MeasuringProcedure.of(environment, family, **sampling_of(inherited) | _sampling_in(options))


def training_for(
    options: Options, environment: Environment, seed: int, inherited: TrainingDeclaration | None = None
) -> TrainingProcedure:
    """With other settings than an `inherited` declaration's, the training starts from nothing, as its line did."""
    given = _training_in(options)
    trainer = named_trainer(given.get("trainer"))
    if inherited and (inherited.trainer, inherited.trainer_code) == (
        (trainer.name, trainer.code) if trainer else ("", "")
    ):
        given.pop("trainer", None)
    if inherited and not given:
        return TrainingProcedure.as_declared(environment, inherited)
    if inherited:
        founder = inherited.founder
        given, seed = {"ppo_steps": founder.steps} | given, founder.seed
        if not (trainer or founder.trainer):
            given.setdefault("recipe", Recipe.from_declaration(founder))
        elif not given.keys() & {"recipe", "ppo", "trainer"}:
            trainer = ChosenTrainer.declared(founder)
    recipe = Recipe.of(given.get("recipe", defaults.RECIPE), given.get("ppo"))
    return TrainingProcedure.of(environment, recipe, given.get("ppo_steps"), seed, trainer)


def named_trainer(given: Any) -> ChosenTrainer | None:
    """One that the user gave. From now on it serves the stored rewards that it made."""
    if trainer := ChosenTrainer.of(given):
        trainer.remember()
    return trainer


def _training_in(options: Options) -> dict[str, Any]:
    """A command that sets no training takes `trainer` only for its code."""
    return set_in(Training, options) if options.keys() & {"ppo_steps", "recipe", "ppo"} else {}


def new_procedures(
    options: Options, environment: Environment
) -> tuple[TrainingProcedure | None, list[MeasuringProcedure]]:
    """For the designs of a search, whose options are `NewDesigns` and a seed. With no steps, nothing is trained."""
    sampling = {**options, "seed": options["measure_seed"]}
    measurements = list(dict.fromkeys(measuring_for(sampling, environment, each) for each in options["family"]))
    if len({each.family.name for each in measurements}) < len(measurements):
        raise InputError("two of the families share a name; give each its own")
    Recipe.of(options["recipe"], options["ppo"])  # a slip is refused even where nothing is trained
    return training_for(options, environment, options["seed"]) if options["ppo_steps"] else None, measurements


def sampling_of(declaration: CompetenceDeclaration | None) -> dict[str, Any]:
    """The options that search a family as this declaration does."""
    return _sampling_in(vars(declaration) | {"restarts": len(declaration.restarts)}) if declaration else {}


def at_next_restarts(declaration: CompetenceDeclaration, count: int = FRESH_RESTARTS) -> CompetenceDeclaration:
    first = max(declaration.restarts) + 1
    return replace(declaration, restarts=tuple(range(first, first + count)))


def _sampling_in(options: Options) -> dict[str, Any]:
    return {name: options[name] for name in (*options_in(Measuring), "seed") if options.get(name) is not None}


class Procedures:
    """The procedures for the rows of one table. It computes nothing, and writes nothing.

    `whole` is the table that these rows were chosen from.
    """

    def __init__(
        self, table: DesignTable, options: Options, tasks: TaskFinder, whole: DesignTable | None = None
    ) -> None:
        self._options, self._tasks = options, tasks
        named_trainer(options.get("trainer"))
        # A copy, so that scores filled in later do not change what a search is taken to have done.
        self._table = DesignTable(table.rows.copy(), table.declarations)
        self._whole = whole or self._table
        self._code = dict(map(self._named, options.get("family") or [self._usual_family()]))
        self.families = list(self._code)
        """The names of the families that the command works on."""
        self.changes_measurement = bool(
            set_in(Remeasuring, options).keys() - {"backend"} or options.get("allow_breaches")
        )
        self.changes_training = bool(_training_in(options) or options.get("physics"))
        self.searches = table.rows.groupby(SEARCH).groups
        """The rows of each search."""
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
        key = (self.search_of(index), family)
        if key not in self._measuring:
            inherited = self.inherited(index, family)
            trained = self._table.usual_declaration(self.searches[key[0]], [REWARD])
            environment = self._environment(index, inherited or trained)
            self._measuring[key] = measuring_for(self._options, environment, self._family(family), inherited)
        return self._measuring[key]

    def fresh_measuring(self, index: int, family: str) -> MeasuringProcedure:
        """At restarts that the row's search never used."""
        inherited = self.inherited(index, family)
        return self.measuring(index, family).fresh(inherited.restarts if inherited else ())

    def inherited(self, index: int, family: str) -> CompetenceDeclaration | None:
        """How the row's search was measured: under this family if it was, or else under another.

        One that was never measured, like an import, follows its task's other searches, so that they can be compared.
        """
        columns = [competence(each) for each in (family, *self.families, *self._whole.families)]
        search, rows = self.searches[self.search_of(index)], self._whole.rows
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
        environment = self._environment(index, inherited)
        own = self.own_training(index)
        if own and not self.changes_training:
            environment = environment.with_episodes_of(own.environment)
        return training_for(self._options, environment, int(self._table.rows.at[index, "seed"]), own)

    def retraining(self, index: int) -> TrainingProcedure:
        """Twice the budget, at a new seed."""
        first = self.training(index)
        environment = environment_for(self._options, first.environment.definition, first.declaration)
        return replace(
            first, environment=environment, steps=2 * first.steps, seed=derived_seed(first.seed, "retraining")
        )

    def as_declared(self, declaration: Declaration) -> MeasuringProcedure | TrainingProcedure:
        """The procedure that made a score. Raises InputError if this installation cannot repeat it."""
        as_is = {"backend": self._options.get("backend")}
        environment = environment_for(as_is, self._tasks.declared(declaration.environment), declaration)
        environment = environment.with_episodes_of(declaration.environment)
        procedure: MeasuringProcedure | TrainingProcedure
        match declaration:
            case CompetenceDeclaration():
                measuring = measuring_for(as_is, environment, self._family(declaration.family.name), declaration)
                family = with_dt(measuring.family, declaration.family.dt)
                procedure = replace(measuring, family=family, restarts=declaration.restarts)
            case TrainingDeclaration():
                procedure = training_for(as_is, environment, declaration.seed, declaration)
            case _:
                raise InputError("its training was not declared")
        if procedure.declaration != declaration:
            raise InputError(f"here its settings give the declaration {procedure.declaration.id}, not {declaration.id}")
        return procedure

    def _environment(self, index: int, inherited: Declaration | None) -> Environment:
        if inherited:
            return environment_for(self._options, self._tasks.declared(inherited.environment), inherited)
        return environment_for(self._options, self._tasks.named(self._table.rows.at[index, "task"]))

    def _family(self, name: str) -> FamilyLike:
        if not self.can_measure(name):
            raise InputError(f"measuring under {name} needs its code; give --family module:{name}")
        return self._code.get(name, name)

    def search_of(self, index: int) -> tuple[Any, ...]:
        return tuple(self._table.rows.at[index, column] for column in SEARCH)

    def _usual_family(self) -> str:
        measured = self._table.families
        if FAMILY in measured or not measured:
            return FAMILY
        return max(measured, key=lambda family: self._table.rows[competence(family)].count())

    def _named(self, family: FamilyLike) -> tuple[str, FamilyLike]:
        """A user's family that the table already holds can be analysed by its name alone."""
        if isinstance(family, str) and family in self._table.families:
            return family, family
        return resolve_family(family).name, family
