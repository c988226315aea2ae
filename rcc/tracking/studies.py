"""Pre-registration: a study's file and thresholds, on record before its data."""

import hashlib
import json
from dataclasses import asdict

from rcc.analysis.thresholds import Thresholds
from rcc.tracking.schema import KIND, Entry
from rcc.tracking.store import Store

_THRESHOLDS = "rcc.thresholds"
_HASH = "rcc.sha256"
_HAD_DATA = "rcc.after_data"


def register_study(store: Store, name: str, content: bytes, thresholds: Thresholds) -> None:
    """Record this version of the file, unless it is the latest on record."""
    digest = hashlib.sha256(content).hexdigest()
    latest = next(store.finished("study"), None)
    if latest is None or latest.data.tags[_HASH] != digest:
        has_data = any(store.runs(f"tags.{KIND} = 'design'", limit=1))
        tags = {_HASH: digest, _THRESHOLDS: json.dumps(asdict(thresholds)), _HAD_DATA: json.dumps(has_data)}
        store.record("study", f"study {name} {digest[:8]}", Entry(tags=tags, files={"study.yaml": content}), main=True)


def registered_thresholds(store: Store) -> tuple[Thresholds, list[str]]:
    """The latest thresholds, and sentences on when they were fixed and what has changed since."""
    versions = [run.data.tags for run in store.finished("study")]
    if not versions:
        return Thresholds(), []
    latest = json.loads(versions[0][_THRESHOLDS])
    before_data = next((tags for tags in versions if not json.loads(tags[_HAD_DATA])), None)
    original = before_data or versions[-1]
    when = "before any design existed" if before_data else "after designs existed, so they are not pre-registered"
    notes = [f"Thresholds were recorded {when} (study file sha256 {original[_HASH][:12]})."]
    notes += [
        f"Threshold {name} was changed from {value:g} to {latest[name]:g} after designs existed."
        for name, value in json.loads(original[_THRESHOLDS]).items()
        if latest[name] != value
    ]
    return Thresholds(**latest), notes
