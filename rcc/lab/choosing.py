"""Which design `--design` means, and its policy."""

from dataclasses import replace

from rcc.analysis.matched_pairs import rows_of_pair, widest_pair
from rcc.analysis.results import NotComputable
from rcc.analysis.table import distinct_designs, tidy_rows
from rcc.analysis.thresholds import Thresholds
from rcc.basics.errors import InputError
from rcc.lab import leaders
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import Job, log
from rcc.lab.procedures import training_for
from rcc.policy.training import Training
from rcc.search.best import Ranking, ranking, shared_objective
from rcc.table import LABEL, REWARD, SEARCH, competence, declaration_column
from rcc.tracking.results import declarations_of
from rcc.values.declarations import TrainingDeclaration

BEST = "best"
PAIR = "pair"


def matched_pair(designs: Designs, family: str, thresholds: Thresholds) -> list[int]:
    """The pair of equal reward and most unequal competence among these designs, the more competent first."""
    designs.require_one_task("a pair")
    rows, column = designs.rows, competence(family)
    if column not in rows:
        raise InputError(f"no design has {column} to choose a pair by; run `rcc measure` first")
    designs.require_comparable(rows.index, REWARD, column)
    pair = widest_pair(distinct_designs(tidy_rows(rows)), column, thresholds)
    if isinstance(pair, NotComputable):
        raise InputError(f"{designs.title} has no pair: {pair.reason}")
    return rows_of_pair(rows, pair)


def best_first(designs: Designs, top: int = 1, *, may_measure: bool = True) -> Ranking:
    """The rows, best first by their searches' own objective. Raises InputError if they cannot be compared.

    On competence alone, the leaders are measured again first, and the `top` designs get fresh scores to report.
    """
    designs.require_one_task(f"design {BEST}")

    def rank() -> Ranking:
        ranked = ranking(designs.rows)
        return replace(ranked, order=designs.rows.loc[ranked.order].drop_duplicates("design").index.tolist())

    designs.require_comparable(designs.rows.index, *rank().columns)
    leaders.measure(designs, leaders.stages(designs, rank, top), may_compute=may_measure)
    return rank()


def row_of(designs: Designs, design: str) -> int:
    """The best, or by its id, its label or the start of its id. Of a design in several searches, the best-trained."""
    if design == BEST:
        ranked = best_first(designs)
        if not ranked.order:  # bodies that were imported without scores are all equal
            return int(designs.rows.index[0])
        if len(designs.rows.groupby(SEARCH)) > 1 and not shared_objective(designs.rows):
            log.info("The searches share no rule of selection, so the best design has the %s.", ranked.words)
        return ranked.order[0]
    rows = designs.rows
    is_named = (rows["design"] == design) | (rows.get(LABEL, "") == design)
    rows = rows[is_named if is_named.any() else rows["design"].str.startswith(design)]
    if rows["design"].nunique() != 1:
        raise InputError(
            f"{rows['design'].nunique()} designs of {designs.title} match {design!r}; give one id, or {BEST}. "
            "A body from a file is a design after `rcc import`"
        )
    if rows["task"].nunique() > 1:
        designs.require_one_task(f"design {design}")
    designs.require_comparable(rows.index, REWARD)
    return int(rows.sort_values(REWARD, ascending=False, kind="stable").index[0])


def competence_after_choice(designs: Designs, index: int) -> str:
    """What to tell of the best design's score. Empty unless it was chosen on competence alone."""
    row, ranked = designs.rows.loc[index], ranking(designs.rows)
    if not ranked.family:
        return ""
    lead, column = f"Design {row['design']} has the {ranked.words}", ranked.reported(row, ranked.columns[0])
    if not ranked.is_remeasured(row):
        return f"{lead}, {row[column]:.2f}. It was chosen on that score, which is therefore too high."
    return (
        f"{lead}. At fresh restarts, which had no part in the choice, that is {row[column]:.2f} "
        f"({row[declaration_column(column)]}). Report this figure, and not the search's own."
    )


def recorded_training(designs: Designs, index: int) -> Training | None:
    """The design's own training or, for a reward from elsewhere, any that a later command made.

    If the store has the reward but not the policy, the policy is trained again.
    """
    dispatcher, procedures = designs.dispatcher, designs.procedures
    body, store, own = designs.body(index), dispatcher.store_if_any(), procedures.training(index)
    candidates = [own]
    if store and not procedures.own_training(index):
        for later in declarations_of(store, body):
            if isinstance(later, TrainingDeclaration) and later.environment == own.declaration.environment:
                candidates.append(training_for(designs.options, own.environment, later.seed, later))
    for job in (Job(body, procedure) for procedure in candidates):
        if dispatcher.records(job):
            return dispatcher.result("Training", job)
    remedy = "`rcc train-best` trains the best designs"
    if procedures.own_training(index):
        remedy = "After `rcc import` of the table, this command trains it again, given the experiment and no --table"
    log.warning("Design %s has no policy here, so that is left out. %s.", body.id, remedy)
    return None
