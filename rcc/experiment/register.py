"""Puts a screened design in the model registry, with its data sheet."""

from dataclasses import dataclass

import pandas as pd

from rcc.competence.measurement import Measurement
from rcc.experiment.dispatcher import Dispatcher, Job
from rcc.experiment.procedures import Procedures
from rcc.experiment.source import ChosenDesigns
from rcc.policy.result import Training
from rcc.table import declaration_column, is_score
from rcc.tracking import registry
from rcc.tracking.results import unstable_best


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


def register_pick(
    dispatcher: Dispatcher, designs: ChosenDesigns, procedures: Procedures, name: str, index: int, is_confirmed: bool
) -> Registration:
    """A design whose policy or gait blows up is not registered."""
    row, body = designs.rows.loc[index], designs.body(index)
    # An imported design brings no policy, so one is trained for it here.
    jobs = [Job(body, procedures.training(index)), Job(body, procedures.measuring(index, procedures.families[0]))]
    results = dispatcher.gather("Controllers", jobs)
    training, measurement = (results[job] for job in jobs)
    if unstable := [what for what, each in (("policy", training), ("gait", measurement)) if unstable_best(each)]:
        reason = f"design {row['design']} blows up under its {' and its '.join(unstable)}, so it is no design to build"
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
        lines.append(f"- `{column}` **{score:.3f}**: {summary}")
    run_id = dispatcher.records(jobs[0])[0].run.info.run_id if designs.file else row["run_id"]
    sheet = _data_sheet(training, measurement, is_confirmed, lines)
    version = registry.register(dispatcher.store, name, run_id, training, measurement, tags, sheet)
    return Registration(name, version, row["design"], is_confirmed)


def _data_sheet(training: Training, measurement: Measurement, confirmed: bool, score_lines: list[str]) -> str:
    body, family = training.body, measurement.declaration.family.name
    params = ", ".join(f"{name} = {value:.3f}" for name, value in measurement.best_restart.params.items())
    check = (
        "Retrained at twice the budget and a new seed, it stayed in its search's top reward band."
        if confirmed
        else "It has not been retrained. One reward can be luck: run `rcc screen --retrain` before building it."
    )
    return "\n".join(
        [
            f"**Design {body.id}** for {training.declaration.environment.task}: {int((body.grid > 0).sum())} voxels, "
            f"{body.actuator_count} actuators. Screening chose it by competence within the top reward band. {check}",
            "",
            "```",
            *body.text.split("/"),
            "```",
            "0 empty, 1 rigid, 2 soft, 3 horizontal actuator, 4 vertical actuator."
            + (f" Cells that are not connected: `{body.cuts}`." if body.cuts else ""),
            "",
            *score_lines,
            "",
            "**Use.** Mode `policy` maps an EvoGym `observation` to actions, and earns `policy_reward`. Mode `gait` "
            f"maps a `step` to the best {family} gait ({params}), and earns `gait_reward`.",
            "",
            "**Limits.** Every score is from simulation, and holds only under its declaration.",
        ]
    )
