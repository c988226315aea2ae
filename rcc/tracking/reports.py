"""The runs that hold a command's report or other files, and the evidence that `analyze` takes from them."""

import contextlib
import json
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial

from rcc.analysis.results import to_json
from rcc.io.evidence import Evidence, Scope, ScopedEvidence
from rcc.tracking.run import Entry, Files, Run
from rcc.tracking.schema import ARMS, AT_OTHER_SETTINGS, FAMILY, FINDINGS, NOTE, ORIGIN
from rcc.tracking.store import Store, version_tags

EXPERIMENT = "experiment"
"""The origin of designs that come from the store. That of a file's is its checksum."""

_EVIDENCE = "inputs.json"


@dataclass(frozen=True)
class Subject:
    """What a report is about."""

    origin: str
    family: str
    arms: dict[str, list[str]]
    """By task."""
    is_apart: bool = False
    """Whether `analyze` passes over it, as it does if the scores are at other settings than the searches' own."""


@dataclass(frozen=True)
class Digest:
    """What the experiment's description says of an analysis, as plain text."""

    question: str
    findings: list[str]
    designs: int
    searches: list[str]
    """Their ids."""
    claims: Sequence[str] = ()
    """The sentence with which each finding starts."""


def record_files(store: Store, kind: str, name: str, files: Files) -> None:
    store.record(kind, name, Entry(tags=version_tags(), files=files), main=True)


def record_report(
    store: Store,
    kind: str,
    title: str,
    subject: Subject,
    files: Files,
    evidence: Evidence | None,
    digest: Digest | None,
) -> str:
    """Gives the id of its run."""
    tags = version_tags() | ({FINDINGS: json.dumps(asdict(digest))} if digest else {})
    return store.record(kind, f"{kind} of {title}", _entry(subject, evidence) | Entry({}, tags, files=files), main=True)


def record_imported_evidence(store: Store, found: ScopedEvidence, source: str) -> None:
    """It keeps its time, so that it hides no newer evidence."""
    scope, note = found.scope, "These results came with an imported table. `rcc analyze` takes them into its report."
    entry = _entry(Subject(EXPERIMENT, scope.family, scope.arms), found.evidence) | Entry(tags={NOTE: note})
    store.record(scope.kind, f"{scope.kind} of {source}", entry, started=scope.started)


def stored_evidence(store: Store, kind: str, origin: str) -> Iterator[tuple[Scope, Callable[[], Evidence | None]]]:
    """What each report of this kind is about, and a function that reads its rows, which are large."""
    for run in store.finished(kind, f"tags.{ORIGIN} = '{origin}'"):
        if AT_OTHER_SETTINGS not in run.tags:
            yield Scope(kind, run.tags[FAMILY], json.loads(run.tags[ARMS]), run.started), partial(_read, store, run)


def _entry(subject: Subject, evidence: Evidence | None) -> Entry:
    tags = {ORIGIN: subject.origin, FAMILY: subject.family, ARMS: json.dumps(subject.arms)}
    files = {_EVIDENCE: json.dumps(to_json(evidence.to_dict())).encode()} if evidence else {}
    return Entry(tags=tags | ({AT_OTHER_SETTINGS: "true"} if subject.is_apart else {}), files=files)


def _read(store: Store, run: Run) -> Evidence | None:
    """Only a file that is lost or damaged is left out. A failure to fetch one is raised."""
    with contextlib.suppress(ValueError):
        if _EVIDENCE in store.top_names(run):
            return Evidence.from_dict(json.loads(store.read(run, _EVIDENCE)))
    logging.getLogger("rcc").warning("The %s run %s cannot be read, so it is left out; run it again.", run.kind, run.id)
    return None
