"""A log beside body files, whose `id` column says which file each reward belongs to."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from rcc.basics.errors import InputError, located
from rcc.basics.text_files import read_text
from rcc.io.files import MAX_TABLE_BYTES
from rcc.io.formats.fields import sheet_records, spelt
from rcc.io.formats.splitter import Sheet, find_header, split_table
from rcc.io.formats.text import TEXT_SUFFIXES
from rcc.io.reading import Reading, notify
from rcc.io.records import DesignRecord

_THINGS = ("robot", "body", "design", "structure", "individual", "ind", "genome")
_ID_NAMES = ("id", *(f"{thing}_id" for thing in _THINGS), "file", "filename", "label", "name", *_THINGS)
_NUMBERED = re.compile(rf"(?:(?:{'|'.join(_THINGS)}|id)[_-]?)?0*([0-9]+)(?:[.,]0+)?")
_LOG_FOLDERS = ("log", "logs")


def with_logged_rewards(
    records: list[DesignRecord], folder: Path, others: list[Path], reading: Reading
) -> list[DesignRecord]:
    """The folder's records, with one for each line about a body in those of its `others` that are logs."""
    files = defaultdict(list)
    for at, record in enumerate(records):
        if record.reward is None and not record.row:
            files[_id(record.source)].append(at)
    lines: dict[int, list[DesignRecord]] = defaultdict(list)
    candidates = dict(reading.reward_candidates)
    for path in others if files else ():
        if path.parent == folder or (path.parent.parent == folder and path.parent.name.lower() in _LOG_FOLDERS):
            for at, line in _logged(path, records, files, reading):
                lines[at].append(line)
    if lines:
        reading.reward_candidates = candidates  # the numbers in any other log are then not the reward
    for at, said in lines.items():
        rewards: dict[object, DesignRecord] = {}
        for line in said:
            other = rewards.setdefault((line.generation, line.task, line.arm, line.seed), line)
            if other.source != line.source and other.reward != line.reward:
                names = (Path(each.source).name for each in (other, line, records[at]))
                notify("No reward was read from {} or {}, as they disagree about {}; remove one.".format(*names))
                return records
    return [
        replace(line, source=record.source) for at, record in enumerate(records) for line in lines.get(at, [record])
    ]


def _logged(
    path: Path, records: list[DesignRecord], files: dict[str, list[int]], reading: Reading
) -> list[tuple[int, DesignRecord]]:
    """The lines that give a file a reward, each with the position of that file's record."""
    with located(path):
        if not (found := _sheet_with_ids(path, files)):
            return []
        sheet, ids = found
        if shared := next((each for each in ids if len({records[at].body for at in files.get(each, ())}) > 1), None):
            notify(f"No reward was read from {path.name}, as its id {shared[:40]} fits several bodies; keep one.")
            return []
        known = {line: files[each][0] for line, each in zip(sheet.rows, ids, strict=True) if each in files}
        # With a stand-in for the body, under a heading that no log has, its columns are read as any table's are.
        joined = Sheet([*sheet.names, " "], {line: [*sheet.rows[line], "3/3"] for line in known})
        lines = sheet_records(joined, path, replace(reading, keys={**reading.keys, "body": " "}))
    if all(line.reward is None for line in lines):
        return []
    reading.passed_over.remove(path)
    reading.without_file += len(set(ids) - files.keys())
    run = str(path.parent.resolve()) if any(line.generation for line in lines) else ""
    return [
        (at, replace(line, body=records[at].body, task=line.task or records[at].task, run=run))
        for at, line in zip(known.values(), lines, strict=True)
    ]


def _sheet_with_ids(path: Path, files: dict[str, list[int]]) -> tuple[Sheet, list[str]] | None:
    if path.suffix.lower() not in TEXT_SUFFIXES or not path.stat().st_size:
        return None
    text = read_text(path, MAX_TABLE_BYTES)
    if not (header := find_header(text)) or set(_ID_NAMES).isdisjoint(map(spelt, header.names)):
        return None
    try:
        sheet = split_table(text, header)
    except InputError as error:
        notify(f"No reward was read from {path.name}: {error}.")
        return None
    names = list(map(spelt, sheet.names))
    for column in (names.index(name) for name in _ID_NAMES if name in names):
        ids = [_id(row[column]) for row in sheet.rows.values()]
        if any(each in files for each in ids):
            return sheet, ids
    return None


def _id(text: str) -> str:
    """The same for 7, 7.0, 007.npz and robot/robot_7.npz."""
    stem = re.sub(r"\.[a-z]+$", "", re.split(r"[/\\]", text)[-1].lower())
    return numbered[1] if (numbered := _NUMBERED.fullmatch(stem)) else stem
