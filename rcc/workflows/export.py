"""Files to take away: the design table, a design in other tools' formats, or its GIF."""

import json
from pathlib import Path

from rcc.analysis.matched_pairs import widest_pair
from rcc.analysis.results import NotComputable
from rcc.analysis.table import competence, distinct_designs, prepared
from rcc.bodies.columns import REWARD
from rcc.bodies.files import write_atomically
from rcc.bodies.tables import write_table
from rcc.bodies.writers import write_npz, write_world_json
from rcc.errors import InputError
from rcc.policy.recipes import RECIPES, TrainingDeclaration
from rcc.policy.result import Training
from rcc.tracking.results import declarations_of
from rcc.tracking.schema import Entry
from rcc.workflows.archive import Archive
from rcc.workflows.lab import Job, log
from rcc.workflows.publish import thresholds_for
from rcc.workflows.render import comparison_gif

BEST = "best"
PAIR = "pair"


def export_table(archive: Archive, out: Path) -> list[Path]:
    write_table(archive.table.drop(columns="run_id", errors="ignore"), out)
    sidecar = out.with_suffix(".declarations.json")
    return _kept(archive, "export", [out, sidecar] if out.suffix.lower() == ".csv" and sidecar.exists() else [out])


def export_design(archive: Archive, design: str, out: Path | None) -> list[Path]:
    index = _row_of(archive, design)
    body, training = archive.body(index), _stored_training(archive, index)
    folder = out or Path(body.id)
    write_npz(body, folder / "body.npz")
    write_world_json(body, folder / "body.json")
    row = json.loads(archive.rows.loc[index].to_json(double_precision=15))
    declarations = {name: each for name, each in archive.declarations.items() if name in row.values()}
    row["declarations"] = declarations
    if training:
        row["policy"] = {"reward": training.reward, "declaration": training.declaration.to_dict()}
    files = {"design.json": json.dumps(row, indent=1).encode()}
    if training:
        from rcc.policy.export import sb3_files  # loads torch

        files |= {"policy.npz": training.policy.to_bytes()} | sb3_files(training)
    for name, content in files.items():
        write_atomically(folder / name, content)
    return _kept(archive, "export", [folder / name for name in ("body.npz", "body.json", *files)])


def render(archive: Archive, design: str, out: Path | None) -> list[Path]:
    indices = _matched_pair(archive) if design == PAIR else [_row_of(archive, design)]
    jobs = [Job(archive.body(index), archive.measurement(index, archive.families[0])) for index in indices]
    measured = archive.lab.gather("Measuring", jobs)
    designs = [(_stored_training(archive, index), measured[job]) for index, job in zip(indices, jobs, strict=True)]
    out = out or Path("-".join(job.body.id for job in jobs) + ".gif")
    write_atomically(out, comparison_gif(*designs))
    for job in jobs:
        log.info("%s scores %.2f under %s: %s", job.body.id, measured[job].score, job.declaration.id, job.declaration)
    return _kept(archive, "render", [out])


def _matched_pair(archive: Archive) -> list[int]:
    """The report's pair of equal reward and unequal competence, the more competent first."""
    archive.require_one_task("a pair")
    rows, column = archive.rows, competence(archive.families[0])
    if column not in rows:
        raise InputError(f"no design has {column} to choose a pair by; run `rcc measure` first")
    archive.require_comparable(rows.index, REWARD, column)
    pair = widest_pair(distinct_designs(prepared(rows)), column, thresholds_for(archive, "")[0])
    if isinstance(pair, NotComputable):
        raise InputError(f"{archive.title} has no pair: {pair.reason}")
    matches = zip(pair.designs, pair.rewards, strict=True)
    return [int(rows.index[(rows["design"] == design) & (rows[REWARD] == reward)][0]) for design, reward in matches]


def _row_of(archive: Archive, design: str) -> int:
    """By its id, or the start of it. Of a design that several searches hold, the best-trained."""
    rows = archive.rows if design == BEST else archive.rows[archive.rows["design"] == design]
    if rows.empty:
        rows = archive.rows[archive.rows["design"].str.startswith(design)]
        if rows["design"].nunique() != 1:
            raise InputError(
                f"{rows['design'].nunique()} designs of {archive.title} match {design!r}; give one id, or {BEST}. "
                "A body from a file is a design after `rcc import`"
            )
    if rows["task"].nunique() > 1:
        archive.require_one_task(f"design {design}")
    archive.require_comparable(rows.index, REWARD)
    return int(rows.sort_values(REWARD, ascending=False, kind="stable").index[0])


def _stored_training(archive: Archive, index: int) -> Training | None:
    """The design's own training or, for an imported one, any that a later command made."""
    body, own = archive.body(index), archive.training(index)
    later = [
        TrainingDeclaration.of(own.environment, each["recipe"], each["steps"], each["seed"])
        for each in declarations_of(archive.lab.store, body)
        if each.get("recipe") in RECIPES and not archive.was_trained(index)
    ]
    training = next(filter(None, (archive.lab.stored(Job(body, each)) for each in [own, *later])), None)
    if training is None:
        log.warning("The store has no policy for design %s, so that is left out.", body.id)
    return training


def _kept(archive: Archive, kind: str, paths: list[Path]) -> list[Path]:
    """Under `mlflow run` the working directory may be a temporary clone, so the files go to the run too."""
    if archive.lab.is_project_run:
        entry = Entry(files={path.name: path.read_bytes() for path in paths})
        archive.lab.store.record(kind, f"{kind} of {archive.title}", entry, main=True)
    return paths
