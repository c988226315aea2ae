"""The folder that EvoGym's GA and CPPN examples leave behind."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

from rcc.errors import InputError, located
from rcc.io.arrays import read_arrays
from rcc.io.files import MAX_BODY_BYTES, read_text
from rcc.io.folders import entries
from rcc.io.numerals import is_caption, parse_number
from rcc.io.records import DesignRecord


def generation_number(folder: Path) -> int | None:
    """N for a `generation_N` folder that holds structures, else None."""
    named = re.fullmatch(r"generation_([0-9]+)", folder.resolve().name)
    return int(named[1]) if named and (folder / "structure").is_dir() else None


def read_generation(folder: Path, generation: int) -> Iterator[DesignRecord]:
    structures = [path for path in entries(folder / "structure") if path.suffix.lower() == ".npz"]
    output = folder / "output.txt"
    with located(output):
        # A run that was stopped has not written its last generation's rewards.
        recorded = output.exists() and output.stat().st_size
        rewards = _rewards(output, {path.stem for path in structures}) if recorded else {}
    for path in structures:
        with located(path):
            bodies = read_arrays(path)
        yield from (DesignRecord(body, generation, rewards.get(path.stem), None, str(path)) for body in bodies)


def _rewards(output: Path, labels: set[str]) -> dict[str, float | None]:
    rewards: dict[str, float | None] = {}
    for number, line in enumerate(read_text(output, MAX_BODY_BYTES).splitlines(), start=1):
        cells = re.findall(r'[^\s;"]+', line)
        if not cells or line.startswith("#") or (not rewards and cells[0] not in labels and is_caption(line)):
            continue
        with located(f"line {number}"):
            if len(cells) != 2:
                raise InputError(f"{line[:40]!r} is not a label and a reward; separate the two with tabs")
            label, reward = cells[0], parse_number(cells[1])
            if label not in labels:
                raise InputError(f"structure/{label[:40]}.npz is missing; restore it or remove this line")
            if label in rewards:
                raise InputError(f"label {label} is listed twice; remove one of the lines")
            rewards[label] = None if math.isnan(reward) else reward
    return rewards
