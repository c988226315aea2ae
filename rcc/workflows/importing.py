"""Turns someone's finished EvoGym run into a search, with its rewards as they are."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rcc.bodies.archives import ArchivedDesign, read_archive
from rcc.bodies.columns import REWARD
from rcc.bodies.tables import read_table
from rcc.errors import InputError, require_at_least
from rcc.identity import content_id
from rcc.sim.environment import Environment
from rcc.tracking.results import declared_scores
from rcc.tracking.schema import Entry
from rcc.tracking.searches import driving
from rcc.workflows.lab import Lab, portrait
from rcc.workflows.plan import checked_arm

IMPORTED = "imported"


@dataclass(frozen=True)
class Import:
    search: str
    run_id: str
    task: str
    arm: str
    designs: int
    with_reward: int
    missing_reward: list[str]
    zero_reward: list[str]
    """EvoGym records a crashed training as exactly 0.0."""
    best_reward: float | None
    declaration: dict[str, Any]


def import_archive(lab: Lab, path: Path, task: str | None, arm: str, seed: int) -> Import:
    require_at_least("seed", seed, 0)
    task, designs = _one_task(read_archive(path), task, path)
    environment = Environment(task)
    _require_one_stock_search(path, environment)
    for design in designs:
        environment.check_fits(design.body)
    declared = {"recipe": IMPORTED, **environment.declared()}
    summary = f"imported reward on {task}, from a training that was not declared"
    declared = {"id": content_id("t", declared), "summary": summary, **declared}
    archive = content_id("a", [(design.body.id, design.generation, design.reward) for design in designs])
    settings = {
        "task": task,
        "arm": checked_arm(arm),
        "seed": seed,
        "selection": IMPORTED,
        "archive": archive,
    }
    shared: dict[str, object] = {"selection": IMPORTED, "recipe": IMPORTED}
    with driving(lab.store, [(settings, Entry(shared | {"source": path.resolve().name}))]) as (run,):
        stored, advance = run.designs(), lab.site.bar("Importing", len(designs))
        for design in designs:
            if design.body.id not in stored:
                entry = Entry(shared) | portrait(design.body)
                if design.reward is not None:
                    entry |= declared_scores(REWARD, {REWARD: design.reward}, declared)
                if not design.reward:
                    entry.tags["reward_flag"] = "missing" if design.reward is None else "exactly 0.0"
                run.add_design(design.body, design.generation, entry)
            advance()
        scored = [(design.generation, design.reward) for design in designs if design.reward is not None]
        for generation in sorted({generation for generation, _ in scored}):
            run.add_generation(generation, {"best_reward": max(r for g, r in scored if g <= generation)})
        run.close()
    return Import(
        *(run.id, run.run_id, task, run.arm, len(designs), len(scored)),
        [design.body.id for design in designs if design.reward is None],
        [design.body.id for design in designs if design.reward == 0],
        max((reward for _, reward in scored), default=None),
        declared,
    )


def _one_task(designs: list[ArchivedDesign], task: str | None, path: Path) -> tuple[str, list[ArchivedDesign]]:
    named = sorted({design.task for design in designs if design.task})
    if task is None and len(named) != 1:
        found = f"holds {', '.join(named)}" if named else "does not name its task"
        raise InputError(f"{path} {found}; say which with --task")
    task = task or named[0]
    chosen = {design.body: design for design in designs if design.task in (None, task)}
    if not chosen:
        raise InputError(f"{path} has no design on {task}; it holds {', '.join(named)}")
    return task, list(chosen.values())


def _require_one_stock_search(path: Path, environment: Environment) -> None:
    """An import is one search under stock physics, so a design table with more in it would be misdescribed."""
    try:
        table = read_table(path)
    except InputError:  # `read_archive` has read it as something else
        return
    rows, stock = table[table["task"] == environment.task], environment.declared()["physics"]
    declared = [table.attrs["declarations"].get(name, {}) for name in set(rows.get(f"declaration.{REWARD}", ()))]
    if rows.groupby(["arm", "seed"]).ngroups > 1 or any(each.get("physics", stock) != stock for each in declared):
        raise InputError(
            f"{path} holds several searches or changed physics, which an import would lose; "
            "give it to other commands as --table instead"
        )
