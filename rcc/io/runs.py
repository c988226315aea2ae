"""The folders that searches and trainings leave behind, in which a reward lies apart from its body."""

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rcc.basics.errors import InputError, located
from rcc.basics.text_files import parse_json, read_text
from rcc.io.arrays import read_arrays
from rcc.io.files import MAX_BODY_BYTES
from rcc.io.folders import entries
from rcc.io.numerals import is_caption, is_number, parse_number
from rcc.io.reading import Reading
from rcc.io.records import DesignRecord

TRAINING_RESULTS = ("ppo_result.json", "output.json")
_LIST = re.compile(r"\[[^][]*\]|\([^()]*, [^()]*\)")
"""Its commas separate no cells, and its numbers are no reward."""


def generation_number(folder: Path) -> int | None:
    """N for a `generation_N` folder that holds structures, else None."""
    named = re.fullmatch(r"generation_([0-9]+)", folder.resolve().name)
    return int(named[1]) if named and ((folder / "structure").is_dir() or any(folder.glob("*/structure.npz"))) else None


def read_generation(folder: Path, generation: int, reading: Reading) -> Iterator[DesignRecord]:
    run, task = folder.resolve().parent, None
    if (folder / "structure").is_dir():
        structures = [(path.stem, path) for path in _structures(folder)]
    else:
        structures = [(path.name, file) for path in entries(folder) if (file := path / "structure.npz").exists()]
        named = re.search(r"^ENVIRONMENT: *(\S+)", _text(run / "metadata.txt"), re.MULTILINE)
        task = named[1] if named else None
    labels = {label for label, _ in structures}
    if (folder / "structure").is_dir() or (folder / "output.txt").exists():
        rewards = _rewards(folder / "output.txt", labels)
    else:
        rewards = _results(run / "results.csv", labels, generation)
    reading.without_file += len(rewards.keys() - labels)
    reading.controllers += _controllers(folder)
    for label, path in structures:
        with located(path):
            bodies = read_arrays(path, reading)
        for body in bodies:
            yield DesignRecord(body, generation, rewards.get(label), task, str(path), run=str(run))


def training_results(folder: Path, is_top: bool) -> Path | None:
    """The file with the rewards of the folder's `structure/`, if one of EvoGym's PPO examples wrote it."""
    single, group = TRAINING_RESULTS
    files = [folder / single] if is_top else [folder / single, folder.parent / group]
    return next((path for path in files if path.is_file()), None) if (folder / "structure").is_dir() else None


def read_trainings(folder: Path, results: Path, reading: Reading) -> Iterator[DesignRecord]:
    """Each job of a group is an arm. Its files are named ROBOT_TASK.npz."""
    text = _text(results)
    with located(results):
        recorded = parse_json(text or "{}")
    reading.controllers += _controllers(folder)
    for path in _structures(folder):
        if results.parent == folder:
            task, arm = _entry(recorded, "env_name"), None
            reward = _entry(recorded, "best_reward") if path.stem == task else None
        else:
            robot, _, task = path.stem.rpartition("_")
            task = task if re.fullmatch(r".+-v[0-9]+", task) else None
            reward, arm = _entry(recorded, folder.name, task, robot), folder.name
        with located(results):
            reward = _reward(str(reward))
        with located(path):
            bodies = read_arrays(path, reading)
        for body in bodies:
            yield DesignRecord(body, 0, reward, task if isinstance(task, str) else None, str(path), arm)


def _entry(document: Any, *keys: Any) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _structures(folder: Path) -> list[Path]:
    return [path for path in entries(folder / "structure") if path.suffix.lower() == ".npz"]


def _controllers(folder: Path) -> int:
    return sum(path.suffix.lower() in (".zip", ".pt", ".pth", ".pkl") for path in folder.glob("*/*"))


def _text(path: Path) -> str:
    """A run that was stopped has not written its last rewards."""
    with located(path):
        return read_text(path, MAX_BODY_BYTES) if path.exists() and path.stat().st_size else ""


def _reward(cell: str) -> float | None:
    return None if math.isnan(reward := parse_number(cell)) else reward


def _rewards(output: Path, labels: set[str]) -> dict[str, float | None]:
    """Lines of a label, a reward and anything else, among headers and footers."""
    rewards: dict[str, float | None] = {}
    for number, line in enumerate(_text(output).splitlines(), start=1):
        cells = re.findall(r'[^\s;"]+', line)
        if not cells or line.startswith("#") or (cells[0] not in labels and (is_caption(line) or line[0].isalpha())):
            continue
        with located(output), located(f"line {number}"):
            if len(cells) < 2:
                raise InputError(f"{line[:40]!r} is not a label and a reward; separate the two with tabs")
            # A spreadsheet or NumPy saves the label 2 as 2.0.
            is_respelt = cells[0] not in labels and is_number(cells[0]) and parse_number(cells[0]).is_integer()
            label = str(int(parse_number(cells[0]))) if is_respelt else cells[0]
            if label in rewards:
                raise InputError(f"label {label[:40]} is listed twice; remove one of the lines")
            rewards[label] = _reward(cells[1])
    return rewards


def _results(path: Path, labels: set[str], generation: int) -> dict[str, float | None]:
    """Lines like `ind3;generation1;[0.5, 0.3];3.88`. With no header, only a line's one number can be its reward."""
    rewards: dict[str, float | None] = {}
    for number, line in enumerate(_text(path).splitlines(), start=1):
        if not (separator := re.search(r"[;,\t]", line)):
            continue
        with located(path), located(f"line {number}"):
            label, *cells = _cells(_LIST.sub("", line), separator[0])
            if label in labels and (named := {f"generation{generation}", f"generation_{generation}"} & set(cells)):
                if label in rewards:
                    raise InputError(f"label {label} is listed twice; remove one of the lines")
                rewards[label] = _only_number([cell for cell in cells if cell not in named])
    return rewards


def _cells(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip(' "') for cell in next(csv.reader([line], delimiter=separator))]
    except csv.Error as error:
        raise InputError(f"the line cannot be split into cells ({error}); correct it") from None


def _only_number(cells: list[str]) -> float | None:
    """If the only cell left holds a number, that is the reward, however badly it is written."""
    numbers = [cell for cell in cells if is_number(cell)]
    if len(numbers) > 1:
        raise InputError(f"the reward may be any of {', '.join(numbers)[:60]}; keep only its column")
    filled = [cell for cell in cells if cell]
    if len(filled) == 1 and re.search(r"\b\d", filled[0]):
        return _reward(filled[0])
    return _reward(numbers[0]) if numbers else None
