"""Someone's finished searches, as one record for each distinct body of each."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from rcc.basics.errors import InputError
from rcc.io.readers import read_records
from rcc.io.reading import Keys, Reading, listed, notify
from rcc.io.records import DesignRecord


def read_finished_searches(path: str | Path, keys: Keys = None, arm: str | None = None) -> list[DesignRecord]:
    """The designs in anything that `read_bodies` takes: one for each body and search, in file order.

    A body that appears several times gets its earliest generation and its highest reward. EvoGym records a
    crash as exactly 0.0, so that value stands only where the body has no other. Two rows of a design table
    that give one body different scores in the same generation are refused. An `arm` that is none of the
    file's generators or jobs is a name for all of them together.
    """
    reading = Reading.of(keys)
    records = read_records(Path(path), reading)
    if reading.reward_candidates:
        candidates = listed(list(reading.reward_candidates))
        notify(f"{path}: no reward was read, as it may be any of {candidates}; name it with --keys reward=NAME.")
    generators = sorted({record.arm for record in records if record.arm and not record.row})
    if arm is not None and generators and arm not in generators:
        notify(f"{path}: {listed(generators)} are imported together as the arm {arm}.")
        records = [record if record.row else replace(record, arm=None) for record in records]
    # Runs do not name their task, so the rewards of two may not be comparable.
    runs = sorted({record.run for record in records if record.run})
    if len(runs) > 1:
        raise InputError(f"{path}: the folder holds {len(runs)} runs; import one at a time, like {runs[0]}")
    _require_agreement([record for record in records if record.row])
    appearances = defaultdict(list)
    for record in records:
        appearances[record.body, record.task, record.arm, record.seed].append(record)
    return [_merged(group) for group in appearances.values()]


def _merged(appearances: list[DesignRecord]) -> DesignRecord:
    first = min(appearances, key=lambda record: record.generation)
    rewarded = [record for record in appearances if record.reward is not None]
    best = max(rewarded, key=lambda record: (record.reward != 0, record.reward), default=first)
    return replace(best, generation=first.generation, source=first.source)


def _require_agreement(records: list[DesignRecord]) -> None:
    if records:
        import pandas as pd  # already loaded, since these came from a table

        from rcc.io.design_identity import with_repeats_agreed

        rows = pd.DataFrame([{"arm": "", **record.row, "design": record.body.id} for record in records])
        with_repeats_agreed(rows, [f"{record.source} {record.place}" for record in records], same=["generation"])
