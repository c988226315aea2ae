"""Files to take away: the design table, a design with its gait and policy, or the whole experiment."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from rcc.basics.errors import InputError
from rcc.competence.measurement import Measurement
from rcc.competence.tuning import Tuning
from rcc.io.companions import write_together
from rcc.io.evidence import evidence_beside
from rcc.io.experiment_archive import ArchivedRun, write_archive
from rcc.io.files import write_atomically
from rcc.io.readers import read_bodies
from rcc.io.study_record import StudyRecord, record_files
from rcc.io.tables import table_files
from rcc.io.writers import write_npz, write_world_json
from rcc.lab.controllers import Controllers, purpose_of
from rcc.lab.designs import ChosenDesigns
from rcc.lab.dispatcher import Dispatcher, log
from rcc.lab.kept_evidence import KeptEvidence
from rcc.lab.study_record import record_in
from rcc.policy.result import Training
from rcc.report import gait_files
from rcc.report.display import Displayed
from rcc.report.document import Block, Line
from rcc.report.writing import counted
from rcc.table import DesignTable
from rcc.tracking.connection import STORE_ERRORS, cause_of
from rcc.tracking.copying import archived_runs
from rcc.tracking.schema import Entry
from rcc.values.body import Body

_POLICY = "policy.npz"
_BODY = "body.npz"


@dataclass(frozen=True, repr=False)
class Written(Displayed):
    """What `export` and `render` give."""

    files: list[str]

    def blocks(self) -> Iterator[Block]:
        return (Line(f"Wrote {name}") for name in self.files)


def export_table(dispatcher: Dispatcher, designs: ChosenDesigns, out: Path) -> Written:
    if designs.file and out.exists() and out.samefile(designs.file):
        raise InputError(f"{out} is the table being read; name another file with --out")
    files = table_files(DesignTable(designs.rows.drop(columns="run_id", errors="ignore"), designs.declarations), out)
    with _reading_store():
        files |= evidence_beside(KeptEvidence(dispatcher, designs).for_export(), out)
        files |= record_files(_record_of(dispatcher, designs), out)
    write_together(files)
    return written(dispatcher, "export", designs.title, list(files))


def _record_of(dispatcher: Dispatcher, designs: ChosenDesigns) -> StudyRecord:
    is_whole = len(designs.rows) == len((designs.whole or designs).rows)
    if not designs.file:
        return record_in(dispatcher.store, designs, is_whole=is_whole)
    ids = set(designs.rows.get("search", ()))
    searches = {name: each for name, each in designs.record.searches.items() if is_whole or name in ids}
    return designs.record.model_copy(update={"searches": searches})


@contextlib.contextmanager
def _reading_store() -> Iterator[None]:
    """MLflow hands over a run's files through the temporary folder, which may be full though the disk is not."""
    try:
        yield
    except (OSError, *STORE_ERRORS) as error:
        # MLflow gives the system's reason only on a later line.
        reason = re.search(r"(?:\[Errno \d+\] |Error\(\d+, ')([^:'\n]+)", str(error))
        cause = reason[1] if reason else cause_of(error)
        raise InputError(
            f"nothing was exported, since the store's files cannot be fetched ({cause}); check the store, "
            "and that the temporary folder (TMPDIR) has room"
        ) from None


def export_experiment(dispatcher: Dispatcher, out: Path) -> Written:
    store = dispatcher.open_store(create=False)

    def runs() -> Iterator[tuple[ArchivedRun, Mapping[str, bytes]]]:
        with _reading_store():
            yield from archived_runs(store, may_lack=not out.exists())

    write_archive(out, store.experiment, runs())
    return written(dispatcher, "export", store.experiment, [out])


def export_design(dispatcher: Dispatcher, designs: ChosenDesigns, chosen: Controllers, out: Path | None) -> Written:
    body, training = chosen.body, chosen.training()
    folder = out or Path(body.id)
    if training is None and (folder / _POLICY).exists():
        raise InputError(f"{folder} holds a policy and design {body.id} has none; name another folder with --out")
    row = json.loads(designs.rows.loc[chosen.index].to_json(double_precision=15))
    row["declarations"] = {name: each.to_dict() for name, each in designs.declarations.items() if name in row.values()}
    files: dict[str, bytes] = {}
    gaits = _gaits(chosen)
    if training:
        row["policy"] = {"reward": training.reward, "declaration": training.declaration.to_dict()}
        files |= policy_files(training)
    for result in gaits:
        found: dict[str, object] = {"return": _undisturbed(result), "params": dict(result.best_gait.params)}
        found["declaration"] = result.declaration.to_dict()
        row["tuned_gait" if isinstance(result, Tuning) else "gait"] = found
        files |= gait_files.gait_files(result)
    if any((folder / name).exists() for name in gait_files.ALL_NAMES if name not in files):
        require_folder_for(body, folder)
    paths = _write_body_with(body, {"design.json": json.dumps(row, indent=1).encode()} | files, folder)
    for result in gaits:
        log.info("%s", summary_of(result))
    exported = {each.declaration for each in (training, *gaits) if each}
    if others := [each for each in chosen.declarations.values() if each not in exported]:
        lines = "".join(f"\n  {each.id} ({purpose_of(each)}): {each}" for each in others)
        log.info("With --declaration ID, the export takes one of the design's others:%s", lines)
    return written(dispatcher, "export", designs.title, paths)


def write_tuning(dispatcher: Dispatcher, tuning: Tuning, folder: Path) -> list[str]:
    paths = _write_body_with(tuning.body, gait_files.gait_files(tuning), folder)
    return written(dispatcher, "export", tuning.body.id, paths).files


def require_folder_for(body: Body, folder: Path) -> None:
    """One body's files must not end up beside another's."""
    if folder.is_file():
        raise InputError(f"{folder} is a file, not a folder; choose another place")
    if (folder / _BODY).exists() and read_bodies(folder / _BODY) != [body]:
        raise InputError(f"{folder} holds the files of another design than {body.id}; name another folder with --out")


def summary_of(result: Measurement | Tuning) -> str:
    """What the one gait earns, and how the stored score differs from that."""
    family, name = result.declaration.family_name, result.declaration.id
    if isinstance(result, Tuning):
        return (
            f"Design {result.body.id}: its tuned {family} gait earns {_undisturbed(result):.2f} undisturbed, "
            f"and a mean of {result.score:.2f} under unseen crude drivers ({name})."
        )
    return (
        f"Design {result.body.id}: its best {family} gait earns {_undisturbed(result):.2f}. Its competence, "
        f"the mean of {counted(len(result.restarts), 'restart')}, is {result.score:.2f} ({name})."
    )


def _undisturbed(result: Measurement | Tuning) -> float:
    return result.after.undisturbed if isinstance(result, Tuning) else result.best_restart.score


def _gaits(chosen: Controllers) -> list[Measurement | Tuning]:
    """A gait that nobody asked for by name does not stop the export of the rest, as when a family's code is missing."""
    gaits: list[Measurement | Tuning | None] = []
    if _is_at_hand(chosen, "gait", chosen.measuring):
        gaits.append(chosen.measurement())
    if _is_at_hand(chosen, "tuned gait", chosen.tuning_procedure):
        gaits.append(chosen.tuning())
    return [result for result in gaits if result]


def _is_at_hand(chosen: Controllers, name: str, find_procedure: Callable[[], object]) -> bool:
    try:
        return bool(find_procedure())
    except InputError as cause:
        if chosen.is_gait_chosen:
            raise
        log.warning("The %s is left out: %s.", name, cause)
        return False


def _write_body_with(body: Body, files: Mapping[str, bytes], folder: Path) -> list[Path]:
    write_npz(body, folder / _BODY)
    write_world_json(body, folder / "body.json")
    for name, content in files.items():
        write_atomically(folder / name, content)
    return [folder / name for name in (_BODY, "body.json", *files)]


def policy_files(training: Training) -> dict[str, bytes]:
    from rcc.policy.export import sb3_files  # loads torch

    return {_POLICY: training.policy.to_bytes()} | sb3_files(training)


def written(dispatcher: Dispatcher, kind: str, title: str, paths: list[Path]) -> Written:
    """Under `mlflow run` the working directory may be a temporary clone, so the files go to the run too."""
    if dispatcher.site.project_run:
        entry = Entry(files={path.name: path.read_bytes() for path in paths})
        dispatcher.store.record(kind, f"{kind} of {title}", entry, main=True)
        paths = [path.absolute() for path in paths]  # the user's own folder is another
    return Written([str(path) for path in paths])
