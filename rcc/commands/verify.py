"""Computes a sample of recorded scores again, and says which repeat. It writes nothing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import pandas as pd

from rcc.basics.errors import InputError
from rcc.basics.identity import derived_seed
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import Dispatcher, Job
from rcc.lab.fouls import with_raw_returns
from rcc.lab.kept_evidence import VALIDATION, KeptEvidence
from rcc.options.commands import Verify
from rcc.policy.arithmetic import OWN, PORTABLE
from rcc.report.display import Displayed
from rcc.report.document import Block, Grid, Line, declaration_lines
from rcc.table import ARITHMETIC, detail_column, is_score
from rcc.values.declarations import Declaration
from rcc.workers.jobs import Failure

Verdict = Literal["repeats", "differs", "foul", "not checked"]


@dataclass(frozen=True)
class Check:
    design: str
    task: str
    column: str
    """Of the table; for a score of a validation, what was changed."""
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
    """Those that differ, and those that came from a breach or a blow-up."""
    not_checked: int
    summaries: dict[str, str]
    """Of the declarations, by id."""

    @property
    def exit_status(self) -> int:
        return int(bool(self.differed or not self.repeated))

    def blocks(self) -> Iterator[Block]:
        rows = []
        for each in self.checks:
            now, verdict = "-" if each.computed is None else repr(each.computed), f"{each.verdict}\n{each.remark}"
            what = [f"{each.design}\n{each.task}", f"{each.column}\n{each.declaration}"]
            rows.append([*what, repr(each.recorded), now, verdict.strip()])
        yield Grid("Scores, computed again", ("design", "score", "recorded", "now", "verdict"), rows)
        yield from declaration_lines(self.summaries)
        computed = self.repeated + self.differed
        text = f"{self.repeated} of the {computed} scores that were computed again repeat to the bit."
        if fouls := sum(each.verdict == "foul" for each in self.checks):
            text += f" {fouls} came from a breach or a blow-up, and so do not count."
        if self.not_checked:
            text = f"Not verified in full: {self.not_checked} of {len(self.checks)} scores could not be checked. {text}"
        yield Line(text, mark="failed" if self.differed else "passed" if computed and not self.not_checked else "none")


@dataclass(frozen=True)
class _Recorded:
    index: int
    """Of the design's row."""
    name: str
    declaration: Declaration | None
    value: float
    arithmetic: str | None
    """None for a validation's, which is newer than release 1 and so has the arithmetic of its recipe."""


def verify(dispatcher: Dispatcher, options: Verify) -> Verification:
    designs = Designs.chosen(dispatcher, options, as_recorded=True)
    draw = _validation_scores if options["validation"] else _table_scores
    scores = draw(designs, options["sample"], options["sample_seed"])
    advance, checks = dispatcher.site.bar("Verifying", len(scores)), {}

    def conclude(number: int, remark: str, computed: Any) -> None:
        score = scores[number]
        verdict: Verdict = "not checked"
        if isinstance(computed, Failure):
            computed, verdict, remark = None, "differs", f"it failed: {computed.error}"
        elif computed is not None:
            computed, foul = computed
            if computed != score.value:
                verdict = "differs"
            else:
                verdict, remark = "foul" if foul else "repeats", foul
        design, task = designs.rows.loc[score.index, ["design", "task"]]
        declared_as = score.declaration.id if score.declaration else ""
        checks[number] = Check(design, task, score.name, declared_as, score.value, computed, verdict, remark)
        advance()

    for number, score in enumerate(scores):
        try:
            job, remark = _job_for(designs, score)
        except InputError as reason:
            conclude(number, str(reason), None)
        else:
            dispatcher.delegate(partial(_score, job, score.value), job.procedure, partial(conclude, number, remark))
    dispatcher.run()
    counts = Counter(check.verdict for check in checks.values())
    summaries = {each.id: str(each) for score in scores if (each := score.declaration)}
    ordered = [checks[number] for number in range(len(scores))]
    return Verification(
        ordered, counts["repeats"], counts["differs"] + counts["foul"], counts["not checked"], summaries
    )


def _table_scores(designs: Designs, sample: int, seed: int) -> list[_Recorded]:
    """Every score of `sample` rows, which the seed draws."""
    rows, columns = designs.rows, list(filter(is_score, designs.rows.columns))
    scored = rows[rows[columns].notna().any(axis="columns")]
    drawn = sorted(scored.index, key=lambda at: derived_seed(seed, *map(str, rows.loc[at, ["design", "arm", "seed"]])))
    return [
        _Recorded(
            at, name, designs.declaration(at, name), float(row[name]), row.get(detail_column(ARITHMETIC, name), "")
        )
        for at, row in rows.loc[sorted(drawn[:sample])].iterrows()
        for name in columns
        if pd.notna(row[name])
    ]


def _validation_scores(designs: Designs, sample: int, seed: int) -> list[_Recorded]:
    """`sample` of the validations' trainings at new seeds, and as many of their scores under other physics."""
    kept = [each for each in KeptEvidence(designs).for_export() if each.scope.kind == VALIDATION]
    row_of = {(row.task, row.design): row.Index for row in designs.rows.itertuples()}
    scores = []
    for table in ("retrainings", "remeasured"):
        found = {
            (row["design"], row["declaration"]): (row, each.evidence.declarations[row["declaration"]])
            for each in kept
            for row in each.evidence.rows.get(table, [])
        }
        for key in sorted(found, key=lambda key: derived_seed(seed, *key))[:sample]:
            row, declaration = found[key]
            index, name = row_of[row["task"], row["design"]], row.get("condition", "reward at a new seed")
            scores.append(_Recorded(index, name, declaration, row["value"], None))
    if not scores:
        raise InputError(
            f"no task of {designs.title} has --retrained or --remeasured results in its latest validation. Leave out "
            "any --arm, --seeds or --search that drops some of the validated designs, or leave out --validation"
        )
    return scores


def _job_for(designs: Designs, score: _Recorded) -> tuple[Job, str]:
    """The job that should give the score again, and what could explain it if not."""
    declaration, arithmetic = score.declaration, score.arithmetic
    if declaration is None:
        raise InputError("the table does not declare it")
    job = Job(designs.body(score.index), designs.procedures.as_declared(declaration))
    if arithmetic is None:
        arithmetic = job.procedure.arithmetic
    if arithmetic.startswith(OWN):
        return job, "your trainer's arithmetic may depend on the processor"
    if job.procedure.arithmetic and not arithmetic.startswith(PORTABLE):
        raise InputError(f"it was trained with {arithmetic or 'release-1'} arithmetic, which depends on the processor")
    if arithmetic not in ("", PORTABLE):
        return job, f"it was made with other arithmetic ({arithmetic})"
    return job, "its sampler depends on the processor" if declaration.varies_by_processor else ""


def _score(job: Job, recorded: float) -> tuple[float, str]:
    """The number, and what is foul about it. It may be from before rcc passed over foul episodes."""
    result: Any = job()
    if result.score != recorded and (raw := with_raw_returns(job)()).score == recorded:
        result = raw
    if job.procedure.environment.allow_breaches or not (result.breached or result.unstable_best):
        return result.score, ""
    return result.score, "a point sank into another object" if result.breached else "the simulation blew up"
