"""Files to take away: the design table, a design with its gait and policy, or the whole experiment."""

import contextlib
import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from rcc.basics.errors import InputError
from rcc.competence.measurement import Measurement
from rcc.competence.tuning import Tuning
from rcc.io.companions import write_together
from rcc.io.evidence import evidence_beside
from rcc.io.experiment_archive import ArchivedRun, write_archive
from rcc.io.study_record import StudyRecord, record_files
from rcc.io.tables import table_files
from rcc.io.zips import is_zip
from rcc.lab.controllers import Controllers
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import Dispatcher, log
from rcc.lab.kept_evidence import KeptEvidence
from rcc.lab.study_record import record_in
from rcc.lab.written import Written, require_folder_for, summary_of, write_body_with, written
from rcc.options.commands import Export
from rcc.options.derived import set_in
from rcc.options.groups import Choosing
from rcc.policy.training import POLICY_FILE
from rcc.report import gait_files
from rcc.table import DesignTable
from rcc.tracking.connection import STORE_ERRORS, cause_of
from rcc.tracking.copying import archived_runs


def export(dispatcher: Dispatcher, out: Path | None, options: Export) -> Written:
    if design := options["design"]:
        designs = Designs.chosen(dispatcher, options)
        designs.procedures.only_family("export")
        return _export_design(designs, Controllers.of_design(designs, design, options["declaration"]), out)
    if options["family"] or options["declaration"]:
        raise InputError("--family and --declaration choose among one design's gaits; give --design too")
    if not is_zip(out := out or Path("designs.csv")):
        return _export_table(Designs.chosen(dispatcher, options, as_recorded=True), out)
    if set_in(Choosing, options):
        raise InputError("a .zip holds a whole experiment; leave out --table, --task, --arm, --seeds and --search")
    return _export_experiment(dispatcher, out)


def _export_table(designs: Designs, out: Path) -> Written:
    if designs.file and out.exists() and out.samefile(designs.file):
        raise InputError(f"{out} is the table being read; name another file with --out")
    files = table_files(DesignTable(designs.rows.drop(columns="run_id", errors="ignore"), designs.declarations), out)
    with _reading_store():
        files |= evidence_beside(KeptEvidence(designs).for_export(), out)
        files |= record_files(_record_of(designs), out)
    write_together(files)
    return written(designs.dispatcher, "export", designs.title, list(files))


def _record_of(designs: Designs) -> StudyRecord:
    is_whole = len(designs.rows) == len(designs.whole.rows)
    if not designs.file:
        return record_in(designs.dispatcher.store, designs, is_whole=is_whole)
    ids = set(designs.rows.get("search", ()))
    searches = {name: each for name, each in designs.record.searches.items() if is_whole or name in ids}
    settings = {name: each for name, each in designs.record.settings.items() if name in ids}
    return designs.record.model_copy(update={"searches": searches, "settings": settings})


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


def _export_experiment(dispatcher: Dispatcher, out: Path) -> Written:
    store = dispatcher.open_store(create=False)

    def runs() -> Iterator[tuple[ArchivedRun, Mapping[str, bytes]]]:
        with _reading_store():
            yield from archived_runs(store, may_lack=not out.exists())

    write_archive(out, store.experiment, runs())
    return written(dispatcher, "export", store.experiment, [out])


def _export_design(designs: Designs, chosen: Controllers, out: Path | None) -> Written:
    body, training = chosen.body, chosen.training()
    folder = out or Path(body.id)
    if training is None and (folder / POLICY_FILE).exists():
        raise InputError(f"{folder} holds a policy and design {body.id} has none; name another folder with --out")
    row = json.loads(designs.rows.loc[chosen.index].to_json(double_precision=15))
    row["declarations"] = {name: each.to_dict() for name, each in designs.declarations.items() if name in row.values()}
    files: dict[str, bytes] = {}
    gaits = [] if training and chosen.is_on_reward_alone else _gaits(chosen)
    if training:
        row["policy"] = {"reward": training.reward, "declaration": training.declaration.to_dict()}
        files |= training.exported()
    for result in gaits:
        found: dict[str, object] = {"return": result.undisturbed, "params": dict(result.best_gait.params)}
        found["declaration"] = result.declaration.to_dict()
        row[result.declaration.controller.replace(" ", "_")] = found
        files |= gait_files.gait_files(result)
    if any((folder / name).exists() for name in gait_files.ALL_NAMES if name not in files):
        require_folder_for(body, folder)
    paths = write_body_with(body, {"design.json": json.dumps(row, indent=1).encode()} | files, folder)
    for result in gaits:
        log.info("%s", summary_of(result))
    exported = {each.declaration for each in (training, *gaits) if each}
    if others := [each for each in chosen.declarations.values() if each not in exported]:
        lines = "".join(f"\n  {each.id} ({each.purpose}): {each}" for each in others)
        log.info("With --declaration ID, the export takes one of the design's others:%s", lines)
    return written(designs.dispatcher, "export", designs.title, paths)


def _gaits(chosen: Controllers) -> list[Measurement | Tuning]:
    """A gait that nobody asked for by name does not stop the export of the rest, as when a family's code is missing."""
    kinds = (("gait", chosen.measuring, chosen.measurement), ("tuned gait", chosen.tuning_procedure, chosen.tuning))
    gaits = []
    for name, find_procedure, get_result in kinds:
        try:
            find_procedure()
        except InputError as cause:
            if chosen.is_gait_chosen:
                raise
            log.warning("The %s is left out: %s.", name, cause)
        else:
            gaits.append(get_result())
    return [result for result in gaits if result]
