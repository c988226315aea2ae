"""Puts a screened design in the model registry, with its data sheet."""

from dataclasses import dataclass

import pandas as pd

from rcc.competence.measurement import Measurement
from rcc.experiment.archive import Archive
from rcc.experiment.lab import Job
from rcc.policy.result import Training
from rcc.table import declaration_column, is_score
from rcc.tracking import registry
from rcc.tracking.results import find_result


@dataclass(frozen=True)
class Registration:
    name: str
    version: int | None
    design: str | None
    confirmed: bool

    def __str__(self) -> str:
        if self.version is None:
            return f"No search has a pick, so nothing was registered as {self.name}."
        aliases = "aliases screened and confirmed" if self.confirmed else "alias screened"
        return f"Design {self.design} is version {self.version} of the model {self.name} ({aliases})."


def register_pick(archive: Archive, name: str, index: int | None, failed: set[str]) -> Registration:
    """`failed` are the designs that left their band when retrained."""
    lab = archive.lab
    registry.mark_unconfirmed(lab.store, name, archive.rows["task"].iloc[0], failed)
    if index is None:
        return Registration(name, None, None, False)
    row, body = archive.rows.loc[index], archive.body(index)
    confirmed = archive.retrained_reward(index) is not None
    # An imported design brings no policy, so one is trained for it here.
    jobs = [Job(body, archive.training(index)), Job(body, archive.measurement(index, archive.families[0]))]
    results = lab.gather("Controllers", jobs)
    training, measurement = (results[job] for job in jobs)
    scores = {
        column: (float(row[column]), row.get(declaration_column(column), ""))
        for column in row.index
        if is_score(column) and pd.notna(row[column])
    }
    scores["policy_reward"] = (training.reward, training.declaration.id)
    scores["gait_reward"] = (measurement.best_restart.score, measurement.declaration.id)
    described = archive.declarations | {job.declaration.id: job.declaration.to_dict() for job in jobs}
    summaries = {column: described.get(id, {}).get("summary", "not declared") for column, (_, id) in scores.items()}
    tags = {key: str(row[key]) for key in ("design", "task", "body", "arm", "seed")}
    tags[registry.CONFIRMED] = "true" if confirmed else "untested"
    for column, (score, declaration) in scores.items():
        tags |= {column: repr(score), declaration_column(column): f"{declaration}: {summaries[column]}"}
    run_id = (not archive.is_file and row["run_id"]) or find_result(lab.store, body, training.declaration)
    lines = [f"- `{column}` **{score:.3f}**: {summaries[column]}" for column, (score, _) in scores.items()]
    sheet = _data_sheet(training, measurement, confirmed, lines)
    version = registry.register(lab.store, name, str(run_id), training, measurement, tags, sheet)
    return Registration(name, version, row["design"], confirmed)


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
