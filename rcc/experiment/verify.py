"""Computes a sample of recorded scores again, and says which repeat. It writes nothing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from rcc.errors import InputError, require_at_least
from rcc.experiment.dispatcher import Dispatcher, Job
from rcc.experiment.procedures import Procedures
from rcc.experiment.source import ChosenDesigns
from rcc.identity import derived_seed
from rcc.policy.result import PORTABLE
from rcc.report.display import Block, Displayed, Grid, Line, declaration_lines
from rcc.table import ARITHMETIC, detail_column, family_of, is_score
from rcc.workers.jobs import Failure

Verdict = Literal["repeats", "differs", "not checked"]


@dataclass(frozen=True)
class Check:
    design: str
    task: str
    column: str
    declaration: str
    recorded: float
    computed: float | None
    verdict: Verdict
    remark: str
    """Why it was not checked, or what may explain a difference."""


@dataclass(frozen=True, repr=False)
class Verification(Displayed):
    """What `verify` gives. A score repeats only if every bit of it does."""

    checks: list[Check]
    repeated: int
    differed: int
    not_checked: int
    summaries: dict[str, str]
    """Of the declarations, by id."""

    def blocks(self) -> Iterator[Block]:
        rows = []
        for each in self.checks:
            now, verdict = "-" if each.computed is None else repr(each.computed), f"{each.verdict}\n{each.remark}"
            what = [f"{each.design}\n{each.task}", f"{each.column}\n{each.declaration}"]
            rows.append([*what, repr(each.recorded), now, verdict.strip()])
        yield Grid("Scores, computed again", ("design", "score", "recorded", "now", "verdict"), rows)
        yield from declaration_lines(self.summaries)
        computed = self.repeated + self.differed
        rest = f" {self.not_checked} more could not be checked." if self.not_checked else ""
        mark = "failed" if self.differed else "passed" if computed else "none"
        yield Line(
            f"{self.repeated} of the {computed} scores that were computed again repeat to the bit.{rest}", mark=mark
        )


def verify(
    dispatcher: Dispatcher, designs: ChosenDesigns, procedures: Procedures, sample: int, seed: int
) -> Verification:
    """Every score of `sample` rows, which the seed draws."""
    require_at_least("sample", sample, 1)
    rows, columns = designs.rows, list(filter(is_score, designs.rows.columns))
    scored = rows[rows[columns].notna().any(axis="columns")]
    drawn = sorted(scored.index, key=lambda at: derived_seed(seed, *map(str, rows.loc[at, ["design", "arm", "seed"]])))
    cells = [(at, column) for at in sorted(drawn[:sample]) for column in columns if rows[column].notna()[at]]
    advance, checks = dispatcher.site.bar("Verifying", len(cells)), {}

    def conclude(cell: tuple[int, str], remark: str, computed: Any) -> None:
        (at, column), declaration = cell, designs.declaration(*cell)
        recorded = float(rows.at[at, column])
        verdict: Verdict = "not checked"
        if isinstance(computed, Failure):
            computed, verdict, remark = None, "differs", f"it failed: {computed.error}"
        elif computed is not None:
            verdict, remark = ("repeats", "") if computed == recorded else ("differs", remark)
        place = (rows.at[at, "design"], rows.at[at, "task"], column)
        checks[cell] = Check(*place, declaration.id if declaration else "", recorded, computed, verdict, remark)
        advance()

    for cell in cells:
        try:
            job, remark = _job_for(designs, procedures, *cell)
        except InputError as reason:
            conclude(cell, str(reason), None)
        else:
            dispatcher.delegate(partial(_score, job), job.procedure, partial(conclude, cell, remark))
    dispatcher.run()
    counts = Counter(check.verdict for check in checks.values())
    summaries = {each.id: str(each) for cell in cells if (each := designs.declaration(*cell))}
    ordered = [checks[cell] for cell in cells]
    return Verification(ordered, counts["repeats"], counts["differs"], counts["not checked"], summaries)


def _job_for(designs: ChosenDesigns, procedures: Procedures, index: int, column: str) -> tuple[Job, str]:
    """The job that should give the score again, and what could explain it if not."""
    declaration = designs.declaration(index, column)
    if declaration is None:
        raise InputError("the table does not declare it")
    job = Job(designs.body(index), procedures.as_declared(declaration))
    arithmetic = designs.rows.loc[index].get(detail_column(ARITHMETIC, column), "")
    if family_of(column) is None and not arithmetic.startswith(PORTABLE):
        raise InputError(f"it was trained with {arithmetic or 'release-1'} arithmetic, which depends on the processor")
    if arithmetic not in ("", PORTABLE):
        return job, f"it was made with other arithmetic ({arithmetic})"
    return job, "its sampler depends on the processor" if declaration.varies_by_processor else ""


def _score(job: Job) -> float:
    return job().score
