"""A design table that later commands work on: it knows each row's declarations, and fills in missing scores."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from rcc import defaults
from rcc.analysis.declarations import Declarations
from rcc.analysis.results import Unsupported
from rcc.body import Body
from rcc.competence.custom import FamilyLike, resolve_family
from rcc.competence.families import FAMILIES
from rcc.competence.procedure import MeasuringProcedure
from rcc.errors import InputError, located
from rcc.experiment.lab import Job, Lab
from rcc.identity import derived_seed, is_intact
from rcc.io.tables import read_table
from rcc.physics import Physics
from rcc.policy.procedure import TrainingProcedure
from rcc.policy.recipes import RECIPES
from rcc.table import RETRAINED, REWARD, SEARCH, competence, declaration_column, families_in
from rcc.tasks.environment import Environment
from rcc.tracking.designs import design_table
from rcc.tracking.results import Procedure, Result, table_scores


@dataclass(frozen=True)
class Source:
    """Which designs: those of a file, or else of the experiment, narrowed by the rest."""

    table: Path | None = None
    task: str | None = None
    arm: str | None = None
    search: str | None = None


@dataclass(frozen=True)
class Overrides:
    """Settings for new scores. One that is None is as the design's search declared it, or else the default."""

    family: tuple[str, ...] = ()
    budget: int | None = None
    restarts: int | None = None
    seed: int | None = None
    sampler: str | None = None
    physics: str | None = None
    backend: str = defaults.BACKEND
    ppo_steps: int | None = None
    recipe: str | None = None

    @property
    def changes_measurement(self) -> bool:
        return any(each is not None for each in (self.budget, self.restarts, self.seed, self.sampler, self.physics))

    def measurement(self, task: str, family: FamilyLike, inherited: dict[str, Any]) -> MeasuringProcedure:
        restarts = (
            self.restarts if self.restarts is not None else len(inherited.get("restarts", ())) or defaults.RESTARTS
        )
        return MeasuringProcedure.of(
            self.environment(task, inherited),
            family,
            _first(self.budget, inherited.get("budget"), defaults.BUDGET),
            restarts,
            _first(self.seed, inherited.get("seed") if "family" in inherited else None, defaults.SEED),
            _first(self.sampler, inherited.get("sampler"), defaults.SAMPLER),
        )

    def environment(self, task: str, inherited: dict[str, Any]) -> Environment:
        physics = Physics(**inherited.get("physics", {})) if self.physics is None else Physics.parse(self.physics)
        return Environment(task, physics, self.backend)


class Archive:
    """Rows are named by their index in `rows`."""

    def __init__(self, lab: Lab, source: Source, overrides: Overrides) -> None:
        self.lab, self.overrides, self.file, self.is_file = lab, overrides, source.table, source.table is not None
        table = read_table(source.table) if source.table else design_table(lab.open_store(create=False))
        self.declarations: dict[str, Any] = table.attrs.pop("declarations")
        self.title = source.table.name if source.table else lab.store.experiment
        if edited := [name for name, each in self.declarations.items() if not is_intact(each)]:
            raise InputError(f"declaration {edited[0]!r} of {self.title} was edited; export the table again")
        self.origin = hashlib.sha256(source.table.read_bytes()).hexdigest() if source.table else "experiment"
        self.rows = _narrowed(table, source, self.title)
        self._references = dict(map(self._named, overrides.family or [self._usual_family()]))
        self.families = list(self._references)
        self._searches = {key: rows for key, rows in self.rows.groupby(SEARCH)}  # noqa: C416  (dict() misreads it)
        self.notes: list[str] = []
        """What a report on these rows must say about how they were filled in."""
        self._measurements: dict[tuple[Any, ...], MeasuringProcedure] = {}

    @property
    def table(self) -> pd.DataFrame:
        table = self.rows.copy()
        table.attrs["declarations"] = self.declarations
        return table

    def body(self, index: int) -> Body:
        row = self.rows.loc[index]
        with located(f"design {row['design']}"):
            return Body.from_text(row["body"], row.get("cuts", ""))

    def measurement(self, index: int, family: str) -> MeasuringProcedure:
        """The declaration under which a row's search is measured."""
        search = tuple(self.rows.loc[index, SEARCH])
        if (search, family) not in self._measurements:
            if not self.can_measure(family):
                raise InputError(f"measuring under {family} needs its code; give --family module:{family}")
            inherited = self._inherited(index, family)
            reference = self._references.get(family, family)
            self._measurements[search, family] = self.overrides.measurement(search[0], reference, inherited)
        return self._measurements[search, family]

    def can_measure(self, family: str) -> bool:
        return family in FAMILIES or ":" in self._references[family]

    def require_one_task(self, subject: str) -> None:
        if len(tasks := sorted(set(self.rows["task"]))) > 1:
            raise InputError(f"{subject} needs one task, and {self.title} has {', '.join(tasks)}; give --task")

    def only_family(self, command: str) -> str:
        if self.families[1:]:
            raise InputError(f"{command} works on one family, and got {', '.join(self.families)}; give one")
        return self.families[0]

    def require_comparable(self, indices: Iterable[int], *columns: str) -> None:
        """Refuse to rank or pool these rows if, within a task, a column mixes declarations."""
        declarations = Declarations(self.table)
        for _, rows in self.rows.loc[list(indices)].groupby("task"):
            try:
                declarations.require_uniform(rows, *(name for name in columns if name in rows and rows[name].count()))
            except Unsupported as cause:
                raise InputError(f"{cause}, so the designs cannot be compared; choose some with --arm") from None

    def is_declared(self, index: int, column: str) -> bool:
        return self.rows.loc[index].get(declaration_column(column), "") in self.declarations

    def was_trained(self, index: int) -> bool:
        """Whether the reward is declared under one of rcc's recipes, as it still is after an export and an import."""
        return self._commonest(self.rows.loc[[index]], [REWARD]).get("recipe") in RECIPES

    def training(self, index: int) -> TrainingProcedure:
        row, overrides = self.rows.loc[index], self.overrides
        inherited = self._commonest(self.rows.loc[[index]], [REWARD])
        own = inherited if self.was_trained(index) else {}
        return TrainingProcedure.of(
            overrides.environment(row["task"], inherited),
            _first(overrides.recipe, own.get("recipe"), defaults.RECIPE),
            _first(overrides.ppo_steps, own.get("steps"), defaults.PPO_STEPS),
            own.get("seed", int(row["seed"])),
        )

    def retraining(self, index: int) -> TrainingProcedure:
        """Twice the budget, at a new seed."""
        first = self.training(index)
        return replace(first, steps=2 * first.steps, seed=derived_seed(first.seed, "retraining"))

    def measure(self, indices: Iterable[int], family: str, *, fresh: bool = False) -> None:
        """Give these rows `competence.<family>`, or `fresh.<family>`, where they lack it."""
        indices, column = list(indices), f"{'fresh' if fresh else 'competence'}.{family}"
        is_as_found = not self.overrides.changes_measurement and ":" not in self._references.get(family, "")
        if is_as_found and column in self.rows and self.rows.loc[indices, column].notna().all():
            return
        wanted = {index: self.measurement(index, family) for index in indices}
        if fresh:
            wanted = {i: each.fresh(self._inherited(i, family).get("restarts", ())) for i, each in wanted.items()}
        self._fill(column, wanted, not self.is_trial(indices, family))

    def is_trial(self, indices: Iterable[int], family: str) -> bool:
        """Whether the options depart from how these rows were measured. A trial settles nothing for later commands."""
        return self.overrides.changes_measurement and not all(self._is_usual(index, family) for index in indices)

    def retrain(self, indices: Iterable[int]) -> None:
        wanted = {index: self.retraining(index) for index in indices}
        is_changed = (self.overrides.ppo_steps, self.overrides.recipe, self.overrides.physics) != (None, None, None)
        self._fill(RETRAINED, wanted, not (is_changed and any(map(self.was_trained, wanted))))

    def retrained_reward(self, index: int) -> float | None:
        """None unless the row has one under the retraining that this command would do, or an undeclared one."""
        row = self.rows.loc[index]
        if pd.isna(row.get(RETRAINED)) or row.get(declaration_column(RETRAINED), "") not in (
            "",
            self.retraining(index).id,
        ):
            return None
        return float(row[RETRAINED])

    def _is_usual(self, index: int, family: str) -> bool:
        declaration, inherited = self.measurement(index, family), self._inherited(index, family)
        usual = Overrides(backend=self.overrides.backend).measurement(
            declaration.environment.task, declaration.family, inherited
        )
        return "family" not in inherited or usual == declaration

    def _inherited(self, index: int, family: str) -> dict[str, Any]:
        columns = map(competence, (family, *self.families, *families_in(self.rows)))
        return self._commonest(self._searches[tuple(self.rows.loc[index, SEARCH])], [*columns, REWARD])

    def _fill(self, column: str, wanted: Mapping[int, Procedure], into_designs: bool) -> None:
        rows, id_column = self.rows, declaration_column(column)
        for name, blank in ((column, float("nan")), (id_column, "")):
            if name not in rows:
                rows[name] = blank
        lacking, undeclared = defaultdict(list), 0
        for index, declaration in wanted.items():
            if pd.isna(rows.at[index, column]) or rows.at[index, id_column] != declaration.id:
                lacking[Job(self.body(index), declaration)].append(index)
                undeclared += pd.notna(rows.at[index, column]) and not rows.at[index, id_column]
        if undeclared:
            self.notes.append(
                f"{undeclared} of the table's {column} values were replaced by new ones: they have no declaration, "
                "so they could not be compared with those that had to be computed."
            )

        def use(job: Job, result: Result) -> None:
            self.declarations[job.declaration.id] = job.declaration.to_dict()
            rows.loc[lacking[job], id_column] = job.declaration.id
            for name, value in table_scores(result, column).items():
                rows.loc[lacking[job], name] = value

        self.lab.each(column, lacking, lambda _: column if into_designs and not self.is_file else None, use)

    def _commonest(self, rows: pd.DataFrame, columns: list[str]) -> dict[str, Any]:
        """The usual declaration of the first of these score columns that has one."""
        for name in map(declaration_column, columns):
            if name in rows and len(ids := rows.loc[rows[name].isin(self.declarations), name]):
                return self.declarations[ids.mode().iloc[0]]
        return {}

    def _usual_family(self) -> str:
        measured = families_in(self.rows)
        if defaults.FAMILY in measured or not measured:
            return defaults.FAMILY
        return max(measured, key=lambda family: self.rows[competence(family)].count())

    def _named(self, reference: str) -> tuple[str, str]:
        """A user's family that the table already holds can be analysed by its name alone."""
        name = reference if competence(reference) in self.rows else resolve_family(reference).name
        return name, reference


def _narrowed(table: pd.DataFrame, source: Source, title: str) -> pd.DataFrame:
    if table.empty:
        raise InputError(f"{title} holds no designs; run `rcc codesign` or `rcc import`, or name another")
    for column, value in (("task", source.task), ("arm", source.arm), ("search", source.search)):
        if value is not None:
            found = sorted(set(table.get(column, ())))
            if value not in found:
                raise InputError(f"{title} has no {column} {value!r}; it has {', '.join(found[:12]) or 'none'}")
            table = table[table[column] == value]
    return table.reset_index(drop=True)


def _first(*candidates: Any) -> Any:
    return next(candidate for candidate in candidates if candidate is not None)
