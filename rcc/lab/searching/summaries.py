"""What a finished search shows of itself."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from typing_extensions import Self

from rcc.report.display import Displayed
from rcc.report.document import Block, Grid, Line, declaration_lines
from rcc.table import REWARD, competence
from rcc.tracking.searches import Search
from rcc.values.declarations import Declaration

_SCORE_HEADINGS = ("reward\n(trained policy)", "competence\n(mean of restarts)")
_REMEASURED = (
    "The best design is chosen by measuring a search's leaders again. Its competence is from fresh restarts that had "
    "no part in the choice, so it is usually lower than in the design table."
)


@dataclass(frozen=True)
class AboutSearch:
    """What every command that lists searches says first of each."""

    search: str
    run_id: str
    task: str
    arm: str
    seed: int

    @classmethod
    def of(cls, search: Search, **rest: Any) -> Self:
        return cls(search.id, search.run_id, search.task, search.arm, search.seed, **rest)


@dataclass(frozen=True)
class SearchSummary(AboutSearch):
    """A finished search, and its best design by its own objective."""

    designs: int
    failed: int
    algorithm: str
    invalid: int
    """Proposals that were no bodies, or did not fit the task."""
    repeated: int
    """Proposals of a body that the search already had."""
    steps: int
    """The simulator steps that steered it."""
    best_design: str
    best_body: str
    best_has: str
    """What makes it the best, like "highest reward"."""
    task_reward: float | None
    """None if the design was not trained."""
    competence: dict[str, float]
    """By family."""
    declarations: dict[str, Declaration]
    """By score column."""
    remeasured: bool
    """Whether the competence that it was chosen for is given at fresh restarts, and not as the table has it."""

    def cells(self) -> list[object]:
        scores = [
            f"{name} {score:.2f}\n{self.declarations[competence(name)].id}" for name, score in self.competence.items()
        ]
        others = {"failed": self.failed, "invalid": self.invalid, "repeated": self.repeated}
        is_trained = self.task_reward is not None
        return [
            f"{self.task}\n{self.arm} seed {self.seed}\n{self.search}",
            "\n".join([str(self.designs), *(f"{count} {what}" for what, count in others.items() if count)]),
            self.best_design,
            self.best_body.replace("/", "\n"),
            f"{self.task_reward:.2f}\n{self.declarations[REWARD].id}" if is_trained else "not trained",
            "\n".join(scores),
        ]


@dataclass(frozen=True, repr=False)
class Searches(Displayed):
    """What `codesign` and `study` give."""

    searches: list[SearchSummary]

    def blocks(self) -> Iterator[Block]:
        declarations = {one.id: one for each in self.searches for one in each.declarations.values()}
        yield from best_design_blocks("Best design of each search", "designs", self.searches, declarations)
        if any(each.task_reward is None for each in self.searches):
            yield Line(
                "`rcc train-best` on this experiment trains each search's best designs, and stores their rewards."
            )


def best_design_blocks(
    title: str, second_heading: str, entries: Sequence[Any], declarations: Mapping[str, Declaration]
) -> Iterator[Block]:
    """A grid for each thing that a best design has. Each entry has `best_has`, `remeasured` and its row's `cells`."""
    columns = ("search", second_heading, "design", "body", *_SCORE_HEADINGS)
    for words in dict.fromkeys(each.best_has for each in entries):
        rows = [each.cells() for each in entries if each.best_has == words]
        shown = columns if any(row[-1] for row in rows) else columns[:-1]  # none has a competence
        yield Grid(f"{title}: the {words}", shown, [row[: len(shown)] for row in rows])
    yield from declaration_lines(declarations)
    if any(each.remeasured for each in entries):
        yield Line(_REMEASURED, "dim")
