"""A `generation_N` folder: EvoGym's, with `structure/LABEL.npz`, or MAP-Elites', with `LABEL/structure.npz`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rcc.basics.errors import InputError, located
from rcc.io.files import entries
from rcc.io.formats.any_file import read_body_file
from rcc.io.formats.numerals import is_caption, is_number, optional_number, parse_number
from rcc.io.formats.splitter import find_separator, split_line
from rcc.io.layouts import controller_count, structure_files, text_if_written
from rcc.io.reading import Reading
from rcc.io.records import DesignRecord

_LIST = re.compile(r"\[[^][]*\]|\([^()]*, [^()]*\)")
"""Its commas separate no cells, and its numbers are no reward."""


def matches(folder: Path, reading: Reading) -> bool:
    is_named = re.fullmatch(r"generation_[0-9]+", folder.resolve().name) is not None
    return is_named and ((folder / "structure").is_dir() or any(folder.glob("*/structure.npz")))


def read(folder: Path, reading: Reading) -> Iterator[DesignRecord]:
    run, task, generation = folder.resolve().parent, None, int(folder.resolve().name.removeprefix("generation_"))
    if is_evogyms := (folder / "structure").is_dir():
        structures = [(path.stem, path) for path in structure_files(folder)]
    else:
        structures = [(path.name, file) for path in entries(folder) if (file := path / "structure.npz").exists()]
        named = re.search(r"^ENVIRONMENT: *(\S+)", text_if_written(run / "metadata.txt"), re.MULTILINE)
        task = named[1] if named else None
    labels = {label for label, _ in structures}
    if is_evogyms or (folder / "output.txt").exists():
        rewards = _rewards(folder / "output.txt", labels)
    else:
        rewards = _results(run / "results.csv", labels, generation)
    reading.without_file += len(rewards.keys() - labels)
    reading.controllers += controller_count(folder)
    for label, path in structures:
        for record in read_body_file(path, reading):
            yield replace(record, generation=generation, reward=rewards.get(label), task=task, run=str(run))


def _rewards(output: Path, labels: set[str]) -> dict[str, float | None]:
    """Lines of a label, a reward and anything else, among headers and footers. A comma is a decimal one."""
    rewards: dict[str, float | None] = {}
    for number, line in enumerate(text_if_written(output).splitlines(), start=1):
        cells = split_line(re.sub('[;"]', " ", line), None, number)
        if not cells or line.startswith("#") or (cells[0] not in labels and (is_caption(line) or line[0].isalpha())):
            continue
        with located(output), located(f"line {number}"):
            if len(cells) < 2:
                raise InputError(f"{line[:40]!r} is not a label and a reward; separate the two with tabs")
            # A spreadsheet or NumPy saves the label 2 as 2.0.
            is_respelt = cells[0] not in labels and is_number(cells[0]) and parse_number(cells[0]).is_integer()
            label = str(int(parse_number(cells[0]))) if is_respelt else cells[0]
            _require_new(label, rewards)
            rewards[label] = optional_number(cells[1])
    return rewards


def _results(path: Path, labels: set[str], generation: int) -> dict[str, float | None]:
    """Lines like `ind3;generation1;[0.5, 0.3];3.88`. With no header, only a line's one number can be its reward."""
    rewards: dict[str, float | None] = {}
    for number, line in enumerate(text_if_written(path).splitlines(), start=1):
        if not (separator := find_separator(line := _LIST.sub("", line))):
            continue
        with located(path):
            label, *cells = split_line(line, separator, number)
            if label in labels and (named := {f"generation{generation}", f"generation_{generation}"} & set(cells)):
                with located(f"line {number}"):
                    _require_new(label, rewards)
                    rewards[label] = _only_number([cell for cell in cells if cell not in named])
    return rewards


def _require_new(label: str, rewards: dict[str, float | None]) -> None:
    if label in rewards:
        raise InputError(f"label {label[:40]} is listed twice; remove one of the lines")


def _only_number(cells: list[str]) -> float | None:
    """If the only cell left holds a number, that is the reward, however badly it is written."""
    numbers = [cell for cell in cells if is_number(cell)]
    if len(numbers) > 1:
        raise InputError(f"the reward may be any of {', '.join(numbers)[:60]}; keep only its column")
    filled = [cell for cell in cells if cell]
    if len(filled) == 1 and re.search(r"\b\d", filled[0]):
        return optional_number(filled[0])
    return optional_number(numbers[0]) if numbers else None
