"""Turns someone's finished EvoGym run or design table into searches, with their scores as they are."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rcc import defaults
from rcc.errors import InputError, require_at_least
from rcc.experiment.lab import Lab, portrait
from rcc.experiment.plan import checked_arm
from rcc.experiment.progress import Advance
from rcc.identity import content_id, described, is_intact
from rcc.io.archives import ArchivedDesign, read_archive
from rcc.search.rules import SELECTIONS
from rcc.table import IMPORTED, REWARD, families_in, is_score
from rcc.tasks.environment import Environment
from rcc.tracking.results import imported_scores
from rcc.tracking.schema import Entry
from rcc.tracking.searches import SearchRun, driving


@dataclass(frozen=True)
class Import:
    search: str
    run_id: str
    task: str
    arm: str
    seed: int
    designs: int
    with_reward: int
    missing_reward: list[str]
    zero_reward: list[str]
    """EvoGym records a crashed training as exactly 0.0."""
    best_reward: float | None
    left_out: list[str]
    """The columns with scores that were not imported, for lack of a declaration."""
    declarations: dict[str, dict[str, Any]]
    """By id."""


def import_archive(lab: Lab, path: Path, task: str | None, arm: str | None, seed: int | None) -> list[Import]:
    """`task`, `arm` and `seed` name what the file does not, and choose among what it does."""
    searches = defaultdict(list)
    for design in _chosen(read_archive(path), path, task=task, arm=arm, seed=seed):
        if (name := design.task or task) is None:
            raise InputError(f"{path} does not name its task; say which with --task")
        number = next(each for each in (design.seed, seed, defaults.SEED) if each is not None)
        searches[name, design.arm or arm or IMPORTED, number].append(design)
    checked = [_Search(*place, designs) for place, designs in searches.items()]
    source = Entry({"source": path.resolve().name})
    with driving(
        lab.store, [(each.settings, Entry({"selection": each.selection}) | source) for each in checked]
    ) as runs:
        advance = lab.site.bar("Importing", sum(len(each.designs) for each in checked))
        return [search.write(run, advance) for search, run in zip(checked, runs, strict=True)]


def _chosen(designs: list[ArchivedDesign], path: Path, **wanted: object) -> list[ArchivedDesign]:
    for name, value in wanted.items():
        if value is not None:
            held = sorted({getattr(design, name) for design in designs} - {None})
            if not (designs := [design for design in designs if getattr(design, name) in (None, value)]):
                raise InputError(f"{path} has no design with the {name} {value}; it holds {', '.join(map(str, held))}")
    return designs


class _Search:
    def __init__(self, task: str, arm: str, seed: int, designs: list[ArchivedDesign]) -> None:
        require_at_least("seed", seed, 0)
        environment = Environment(task)
        for design in designs:
            environment.check_fits(design.body)
        summary = f"imported reward on {task}, from a training that was not declared"
        undeclared = described("t", {"recipe": IMPORTED, **environment.declaration.content()}, summary)
        self.designs = list({design.body: _declared(design, undeclared) for design in designs}.values())
        self.selection = designs[0].row.get("selection", designs[0].arm if designs[0].arm in SELECTIONS else IMPORTED)
        content = [(each.body.id, each.generation, _scores(each), each.declared) for each in self.designs]
        self.settings: dict[str, Any] = {"task": task, "arm": checked_arm(arm), "seed": seed}
        self.settings |= {"selection": self.selection, "archive": content_id("a", content)}

    def write(self, run: SearchRun, advance: Advance) -> Import:
        stored, designs = run.designs(), self.designs
        for design in designs:
            if not (is_stored := design.body.id in stored):
                run.add_design(design.body, design.generation, self._entry(design), design.row.get("error"))
            advance(is_stored)
        best: dict[str, float] = {}
        for generation in sorted({design.generation for design in designs}):
            for design in (each for each in designs if each.generation == generation):
                for column, score in _scores(design).items():
                    if column == REWARD or column.startswith("competence."):
                        curve = f"best_{column.removeprefix('task_')}"
                        best[curve] = max(score, best.get(curve, score))
            run.add_generation(generation, best)
        run.close()
        return Import(
            *(run.id, run.run_id, self.settings["task"], run.arm, self.settings["seed"], len(designs)),
            sum(design.reward is not None for design in designs),
            [design.body.id for design in designs if design.reward is None],
            [design.body.id for design in designs if design.reward == 0],
            best.get("best_reward"),
            sorted({name for each in designs for name in each.row if is_score(name) and name not in each.declared}),
            {declared["id"]: declared for design in designs for declared in design.declared.values()},
        )

    def _entry(self, design: ArchivedDesign) -> Entry:
        row, scores = design.row, _scores(design)
        lineage = {name: row[name] for name in ("parent", "selected_on") if name in row}
        recipe = design.declared.get(REWARD, {}).get("recipe", row.get("recipe", IMPORTED))
        entry = Entry(lineage | {"selection": self.selection, "recipe": recipe}) | portrait(design.body)
        entry |= imported_scores(scores, design.declared)
        for family in families_in(scores):
            entry.metrics += [
                (name, row[name], 0) for name in (f"restart_sd.{family}", f"unstable.{family}") if name in row
            ]
        if not design.reward:
            entry.tags["reward_flag"] = "missing" if design.reward is None else "exactly 0.0"
        return entry


def _declared(design: ArchivedDesign, undeclared_reward: dict[str, Any]) -> ArchivedDesign:
    """A reward is kept in any case, since nothing here could compute it again. Other scores need their declaration."""
    for column, declared in design.declared.items():
        family = column.partition(".")[2] or None
        is_for_this = (declared.get("task"), declared.get("family")) == (design.task, family)
        if not (is_intact(declared) and is_for_this):
            raise InputError(
                f"{design.source}: the declaration of {column} for design {design.row['design']!r} was edited, or "
                "is that of another task or family; export the table again"
            )
    fallback = {} if design.reward is None else {REWARD: undeclared_reward}
    return replace(design, declared=fallback | dict(design.declared))


def _scores(design: ArchivedDesign) -> dict[str, Any]:
    return {column: design.reward if column == REWARD else design.row[column] for column in design.declared}
