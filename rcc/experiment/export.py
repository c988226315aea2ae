"""Files to take away: the design table, a design in other tools' formats, a GIF, or the whole experiment."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rcc.errors import InputError
from rcc.experiment.animation import comparison_gif
from rcc.experiment.choosing import PAIR, matched_pair, recorded_training, row_of
from rcc.experiment.dispatcher import Dispatcher, Job, log
from rcc.experiment.procedures import Procedures
from rcc.experiment.publish import thresholds_for
from rcc.experiment.source import ChosenDesigns
from rcc.io.experiment_archive import write_archive
from rcc.io.files import write_atomically
from rcc.io.tables import sidecar_of, write_table
from rcc.io.writers import write_npz, write_world_json
from rcc.policy.result import Training
from rcc.report.display import Block, Displayed, Line
from rcc.table import DesignTable
from rcc.tracking.copying import archived_runs
from rcc.tracking.schema import Entry

_POLICY = "policy.npz"


@dataclass(frozen=True, repr=False)
class Written(Displayed):
    """What `export` and `render` give."""

    files: list[str]

    def blocks(self) -> Iterator[Block]:
        return (Line(f"Wrote {name}") for name in self.files)


def export_table(dispatcher: Dispatcher, designs: ChosenDesigns, out: Path) -> Written:
    if designs.file and out.exists() and out.samefile(designs.file):
        raise InputError(f"{out} is the table being read; name another file with --out")
    write_table(DesignTable(designs.rows.drop(columns="run_id", errors="ignore"), designs.declarations), out)
    has_sidecar = out.suffix.lower() == ".csv" and sidecar_of(out).exists()
    return _written(dispatcher, "export", designs.title, [out, sidecar_of(out)] if has_sidecar else [out])


def export_experiment(dispatcher: Dispatcher, out: Path) -> Written:
    store = dispatcher.open_store(create=False)
    write_archive(out, store.experiment, archived_runs(store))
    return _written(dispatcher, "export", store.experiment, [out])


def export_design(
    dispatcher: Dispatcher, designs: ChosenDesigns, procedures: Procedures, design: str, out: Path | None
) -> Written:
    index = row_of(designs, design)
    body, training = designs.body(index), recorded_training(dispatcher, designs, procedures, index)
    folder = out or Path(body.id)
    if training is None and (folder / _POLICY).exists():
        raise InputError(f"{folder} holds a policy and design {body.id} has none; name another folder with --out")
    write_npz(body, folder / "body.npz")
    write_world_json(body, folder / "body.json")
    row = json.loads(designs.rows.loc[index].to_json(double_precision=15))
    row["declarations"] = {name: each.to_dict() for name, each in designs.declarations.items() if name in row.values()}
    if training:
        row["policy"] = {"reward": training.reward, "declaration": training.declaration.to_dict()}
    files = {"design.json": json.dumps(row, indent=1).encode()} | (policy_files(training) if training else {})
    for name, content in files.items():
        write_atomically(folder / name, content)
    return _written(dispatcher, "export", designs.title, [folder / name for name in ("body.npz", "body.json", *files)])


def policy_files(training: Training) -> dict[str, bytes]:
    from rcc.policy.export import sb3_files  # loads torch

    return {_POLICY: training.policy.to_bytes()} | sb3_files(training)


def render(
    dispatcher: Dispatcher, designs: ChosenDesigns, procedures: Procedures, design: str, out: Path | None
) -> Written:
    if out and out.suffix.lower() != ".gif":
        raise InputError(f"render writes a GIF, and {out} is not named like one; end the name in .gif")
    family = procedures.only_family("render")
    if design == PAIR:
        indices = matched_pair(designs, family, thresholds_for(dispatcher, designs)[0])
    else:
        indices = [row_of(designs, design)]
    jobs = {index: Job(designs.body(index), procedures.measuring(index, family)) for index in indices}
    measured = dispatcher.gather("Measuring", jobs.values())
    panels = [(recorded_training(dispatcher, designs, procedures, index), measured[jobs[index]]) for index in indices]
    out = out or Path("-".join(job.body.id for job in jobs.values()) + ".gif")
    write_atomically(out, comparison_gif(*panels))
    for each in measured.values():
        log.info("%s scores %.2f under %s: %s", each.body.id, each.score, each.declaration.id, each.declaration)
    return _written(dispatcher, "render", designs.title, [out])


def _written(dispatcher: Dispatcher, kind: str, title: str, paths: list[Path]) -> Written:
    """Under `mlflow run` the working directory may be a temporary clone, so the files go to the run too."""
    if dispatcher.site.project_run:
        entry = Entry(files={path.name: path.read_bytes() for path in paths})
        dispatcher.store.record(kind, f"{kind} of {title}", entry, main=True)
    return Written([str(path) for path in paths])
