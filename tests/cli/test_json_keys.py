"""Programs read `--json`, whose keys are the field names of these classes. Run this file to record new keys."""

import dataclasses
import typing

from rcc.analysis.results import NotComputable
from rcc.analysis.stress import StressSummary
from rcc.analysis.validity import Validity
from rcc.commands.analyze import Analysis
from rcc.commands.demo import Demo
from rcc.commands.import_ import Import
from rcc.commands.measure import MeasuredBody
from rcc.commands.remove import Moved
from rcc.commands.screen import Screened
from rcc.commands.status import Status
from rcc.commands.tasks import ListedTask
from rcc.commands.train import TrainedBody
from rcc.commands.train_best import TrainedBest
from rcc.commands.tune import Tuned
from rcc.commands.verify import Verification
from rcc.lab.publish import Published
from rcc.lab.searching.estimate import Estimate
from rcc.lab.searching.summaries import SearchSummary
from rcc.values.declarations import Declaration
from tests.support import ROOT

RECORDED = ROOT / "tests" / "data" / "json-keys.txt"
RESULTS = {
    "analyze": Analysis,
    "codesign": SearchSummary,
    "demo": Demo,
    "dry-run": Estimate,
    "import": Import,
    "screen": Screened,
    "stress": StressSummary,
    "validate": Validity,
    "measure": MeasuredBody,
    "train": TrainedBody,
    "train-best": TrainedBest,
    "tune": Tuned,
    "verify": Verification,
    "tasks": ListedTask,
    "status": Status,
    "remove": Moved,
}


def keys(path, kind, seen):
    """A class that is used in several places is spelled out at the first."""
    if typing.get_origin(kind) is Published:  # its result has the keys of its own command
        kind = Published
    for inner in typing.get_args(kind):
        yield from keys(path, inner, seen)
    if (
        dataclasses.is_dataclass(kind)
        and kind is not NotComputable
        and not issubclass(kind, Declaration)
        and kind not in seen
    ):
        seen.add(kind)
        hints = typing.get_type_hints(kind)
        for field in dataclasses.fields(kind):
            yield f"{path}.{field.name}"
            yield from keys(f"{path}.{field.name}", hints[field.name], seen)


def current_keys():
    return {key for command, kind in RESULTS.items() for key in keys(command, kind, set())}


def test_every_released_key_is_still_there():
    assert set(RECORDED.read_text().split()) == current_keys()


if __name__ == "__main__":
    RECORDED.touch()
    RECORDED.write_text("\n".join(sorted(current_keys() | set(RECORDED.read_text().split()))) + "\n")
