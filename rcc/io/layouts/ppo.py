"""What EvoGym's PPO examples leave: one training, or one job of a group, whose files are named ROBOT_TASK.npz."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from rcc.basics.errors import located
from rcc.basics.text_files import parse_json
from rcc.io.formats.any_file import read_body_file
from rcc.io.formats.numerals import optional_number
from rcc.io.layouts import controller_count, structure_files, text_if_written
from rcc.io.reading import Reading
from rcc.io.records import DesignRecord

SINGLE_RESULT, GROUP_RESULTS = "ppo_result.json", "output.json"


def matches(folder: Path, reading: Reading) -> bool:
    is_job = folder != reading.root and (folder.parent / GROUP_RESULTS).is_file()
    return (folder / "structure").is_dir() and (is_job or (folder / SINGLE_RESULT).is_file())


def read(folder: Path, reading: Reading) -> Iterator[DesignRecord]:
    """Each job of a group is an arm."""
    is_single = (folder / SINGLE_RESULT).is_file()
    results = folder / SINGLE_RESULT if is_single else folder.parent / GROUP_RESULTS
    text = text_if_written(results)
    with located(results):
        recorded = parse_json(text or "{}")
    reading.controllers += controller_count(folder)
    for path in structure_files(folder):
        if is_single:
            task, arm = _entry(recorded, "env_name"), None
            reward = _entry(recorded, "best_reward") if path.stem == task else None
        else:
            robot, _, task = path.stem.rpartition("_")
            task = task if re.fullmatch(r".+-v[0-9]+", task) else None
            reward, arm = _entry(recorded, folder.name, task, robot), folder.name
        with located(results):
            reward = optional_number(str(reward))
        for record in read_body_file(path, reading):
            yield replace(record, reward=reward, task=task if isinstance(task, str) else None, arm=arm)


def _entry(document: Any, *keys: Any) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document
