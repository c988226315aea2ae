"""Pre-registration: a study's file and thresholds, on record before its data."""

import hashlib
import json
from collections.abc import Set
from dataclasses import asdict

from rcc.analysis.thresholds import SETTABLE, Thresholds
from rcc.tracking.schema import AFTER_DATA, FILE_HASH, KIND, SEARCH_ID, THRESHOLDS, Entry
from rcc.tracking.store import Store


def register_study(store: Store, name: str, content: bytes, thresholds: Thresholds, searches: Set[str]) -> None:
    """Record this version of the file, unless it is the latest on record. `searches` holds the ids of its own."""
    digest = hashlib.sha256(content).hexdigest()
    latest = next(store.finished("study"), None)
    if latest is None or latest.data.tags[FILE_HASH] != digest:
        has_data = any(store.runs(f"tags.{KIND} = 'design'", limit=1)) or _ran_elsewhere(store, searches)
        tags = {FILE_HASH: digest, THRESHOLDS: json.dumps(asdict(thresholds)), AFTER_DATA: json.dumps(has_data)}
        store.record("study", f"study {name} {digest[:8]}", Entry(tags=tags, files={"study.yaml": content}), main=True)


def _ran_elsewhere(store: Store, searches: Set[str]) -> bool:
    """Results are shared across experiments, so a new experiment's name does not make data unseen."""
    runs = store.runs(f"tags.{KIND} = 'search'", "metrics.generation >= 0", everywhere=True)
    return any(run.data.tags[SEARCH_ID] in searches for run in runs)


def registered_thresholds(store: Store) -> tuple[Thresholds, list[str]]:
    """The latest thresholds, and sentences on when they were fixed and what has changed since."""
    versions = [run.data.tags for run in store.finished("study")]
    if not versions:
        return Thresholds(), []
    latest = json.loads(versions[0][THRESHOLDS])
    before_data = next((tags for tags in versions if not json.loads(tags[AFTER_DATA])), None)
    original = before_data or versions[-1]
    when = "before the study had any design" if before_data else "after designs existed, so they are not pre-registered"
    notes = [f"Thresholds were recorded {when} (study file sha256 {original[FILE_HASH][:12]})."]
    notes += [
        f"Threshold {name} was changed from {value:g} to {latest[name]:g} after designs existed."
        for name, value in json.loads(original[THRESHOLDS]).items()
        if name in SETTABLE and latest[name] != value
    ]
    return Thresholds(**latest), notes
