"""What a finished search shows of itself."""

from collections.abc import Iterator
from dataclasses import dataclass

from rcc.report.display import Displayed
from rcc.report.document import Block, Grid, Line, declaration_lines
from rcc.table import REWARD, competence
from rcc.values.declarations import Declaration

COMPETENCE_HEADING = "competence\n(mean of restarts)"
REWARD_HEADING = "reward\n(trained policy)"
REMEASURED = (
    "The best design is chosen by measuring a search's leaders again. Its competence is from fresh restarts that had "
    "no part in the choice, so it is usually lower than in the design table."
)


@dataclass(frozen=True)
class SearchSummary:
    """A finished search, and its best design by its own objective."""

    search: str
    run_id: str
    task: str
    arm: str
    seed: int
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


@dataclass(frozen=True, repr=False)
class Searches(Displayed):
    """What `codesign` and `study` give."""

    searches: list[SearchSummary]

    def blocks(self) -> Iterator[Block]:
        columns = ("search", "designs", "design", "body", REWARD_HEADING, COMPETENCE_HEADING)
        for words in dict.fromkeys(each.best_has for each in self.searches):
            alike = [_cells(each) for each in self.searches if each.best_has == words]
            yield score_grid(f"Best design of each search: the {words}", columns, alike)
        yield from declaration_lines({one.id: one for each in self.searches for one in each.declarations.values()})
        if any(each.remeasured for each in self.searches):
            yield Line(REMEASURED, "dim")
        if any(each.task_reward is None for each in self.searches):
            yield Line(
                "`rcc train-best` on this experiment trains each search's best designs, and stores their rewards."
            )


def score_grid(title: str, columns: tuple[str, ...], rows: list[list[object]]) -> Grid:
    """The last column has the competence, and is left out if no row has any."""
    width = len(columns) - (not any(row[-1] for row in rows))
    return Grid(title, columns[:width], [row[:width] for row in rows])


def _cells(search: SearchSummary) -> list[object]:
    scores = [
        f"{name} {score:.2f}\n{search.declarations[competence(name)].id}" for name, score in search.competence.items()
    ]
    others = {"failed": search.failed, "invalid": search.invalid, "repeated": search.repeated}
    is_trained = search.task_reward is not None
    return [
        f"{search.task}\n{search.arm} seed {search.seed}\n{search.search}",
        "\n".join([str(search.designs), *(f"{count} {what}" for what, count in others.items() if count)]),
        search.best_design,
        search.best_body.replace("/", "\n"),
        f"{search.task_reward:.2f}\n{search.declarations[REWARD].id}" if is_trained else "not trained",
        "\n".join(scores),
    ]
