"""Puts a screened design in the model registry, with its data sheet."""

from dataclasses import dataclass

import pandas as pd

from rcc.basics import shell
from rcc.competence.measurement import Measurement
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import Job
from rcc.options import groups
from rcc.options.derived import command_line, set_in
from rcc.options.groups import Remeasuring
from rcc.policy.training import Training
from rcc.table import REWARD, declaration_column, family_of, is_score
from rcc.tracking import registry
from rcc.tracking.ui.descriptions import VOXEL_KEY
from rcc.tracking.ui.markdown import code_block, plain


@dataclass(frozen=True)
class Registration:
    name: str
    version: int | None
    design: str | None
    confirmed: bool
    reason: str = ""
    """Why nothing was registered."""

    def __str__(self) -> str:
        if self.version is None:
            return f"Nothing was registered as {self.name}: {self.reason}."
        aliases = "aliases screened and confirmed" if self.confirmed else "alias screened"
        return f"Design {self.design} is version {self.version} of the model {self.name} ({aliases})."


def register_pick(designs: Designs, name: str, index: int, is_confirmed: bool) -> Registration:
    """A design whose policy or gait blows up or breaches is not registered."""
    dispatcher, procedures = designs.dispatcher, designs.procedures
    row, body = designs.rows.loc[index], designs.body(index)
    # An imported design brings no policy, so one is trained for it here.
    jobs = {
        "policy": Job(body, procedures.training(index)),
        "gait": Job(body, procedures.measuring(index, designs.family)),
    }
    results = dispatcher.gather("Controllers", jobs)
    training, measurement = results.values()
    for what, each in results.items():
        if each.unstable_best or each.breached:
            foul = "blows up" if each.unstable_best else "sinks into another object"
            reason = f"design {row['design']} {foul} under its {what}, so it is no design to build"
            return Registration(name, None, None, False, reason)
    scores = {column: float(row[column]) for column in row.index if is_score(column) and pd.notna(row[column])}
    declarations = {column: designs.declaration(index, column) for column in scores}
    scores |= {"policy_reward": training.reward, "gait_reward": measurement.best_restart.score}
    declarations |= {"policy_reward": training.declaration, "gait_reward": measurement.declaration}
    tags = {key: str(row[key]) for key in ("design", "task", "body", "arm", "seed")}
    tags[registry.CONFIRMED] = "true" if is_confirmed else "untested"
    lines = []
    for column, score in scores.items():
        declared = declarations[column]
        summary = str(declared or "not declared")
        tags |= {column: repr(score), declaration_column(column): f"{declared.id if declared else ''}: {summary}"}
        lines.append(f"- `{column}` **{score:.3f}**, {_meaning(column)}: {plain(summary)}")
    run_id = dispatcher.records(jobs["policy"])[0].run_id if designs.file else row["run_id"]
    if is_confirmed:
        check = "Retrained at twice the budget and a new seed, it stayed in that band."
    else:
        check = (
            "It has not been retrained, and one reward can be luck. Before building it, run this where you ran "
            f"`rcc screen`:\n\n{code_block(_retraining_command(designs, name))}"
        )
    if REWARD in scores:
        origin = f"Screening chose it as the most competent in the band of designs with nearly the best reward. {check}"
    else:
        origin = "Screening chose it on competence. Its search trained no controllers, so its policy was trained here."
    sheet = _data_sheet(training, measurement, origin, lines)
    version = registry.register(dispatcher.store, name, run_id, training, measurement, tags, sheet)
    return Registration(name, version, row["design"], is_confirmed)


def _meaning(column: str) -> str:
    if column == "gait_reward":
        return "the return of the best gait of all restarts"
    return "a mean over restarts" if family_of(column) else "the return of the best checkpoint"


def _retraining_command(designs: Designs, name: str) -> str:
    """The screening of the same designs at the same settings, with --retrain."""
    options = {"experiment": designs.dispatcher.store.experiment, "table": designs.file and designs.file.absolute()}
    for column in ("task", "arm", "search"):
        chosen = set(designs.rows.get(column, ()))
        if len(chosen) == 1 < designs.whole.rows[column].nunique():
            options[column] = chosen.pop()
    options["seeds"] = designs.options.get("seeds")
    given = set_in(Remeasuring, designs.options) | set_in(groups.Training, designs.options)
    given["family"] = tuple(each if isinstance(each, str) else _import_path(each) for each in designs.options["family"])
    if given.keys() & {"recipe", "ppo", "trainer"}:
        given |= designs.procedures.training(designs.rows.index[0]).options
    return shell.pasteable(
        command_line("screen", options | given | {"backend": None, "retrain": True, "register": name})
    )


def _import_path(family: object) -> str:
    kind = family if isinstance(family, type) else type(family)
    return f"{kind.__module__}:{kind.__qualname__}"


def _data_sheet(training: Training, measurement: Measurement, origin: str, score_lines: list[str]) -> str:
    body, family = training.body, measurement.declaration.family.name
    params = ", ".join(f"{name} = {value:.3f}" for name, value in measurement.best_restart.params.items())
    return "\n".join(
        [
            f"**Design {body.id}** for {plain(training.declaration.environment.task)}: {int((body.grid > 0).sum())} "
            f"voxels, {body.actuator_count} actuators. {origin}",
            "",
            code_block(body.text.replace("/", "\n")),
            f"{VOXEL_KEY}." + (f" Cells that are not connected: `{body.cuts}`." if body.cuts else ""),
            "",
            *score_lines,
            "",
            "**Use.** Mode `policy` maps an EvoGym `observation` to actions, and earns `policy_reward`. Mode `gait` "
            f"maps a `step` to the best {plain(family)} gait ({plain(params)}), and earns `gait_reward`.",
            "",
            "**Limits.** Every score is from simulation, and holds only under its declaration.",
        ]
    )
