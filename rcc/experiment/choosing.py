"""Which design `--design` means, and its stored policy."""

from rcc.analysis.matched_pairs import widest_pair
from rcc.analysis.results import NotComputable
from rcc.analysis.table import distinct_designs, prepared
from rcc.errors import InputError
from rcc.experiment.archive import Archive
from rcc.experiment.lab import Job, log
from rcc.experiment.publish import thresholds_for
from rcc.policy.procedure import TrainingProcedure
from rcc.policy.recipes import RECIPES
from rcc.policy.result import Training
from rcc.table import REWARD, competence
from rcc.tracking.results import declarations_of

BEST = "best"
PAIR = "pair"


def matched_pair(archive: Archive) -> list[int]:
    """The report's pair of equal reward and unequal competence, the more competent first."""
    archive.require_one_task("a pair")
    rows, column = archive.rows, competence(archive.families[0])
    if column not in rows:
        raise InputError(f"no design has {column} to choose a pair by; run `rcc measure` first")
    archive.require_comparable(rows.index, REWARD, column)
    pair = widest_pair(distinct_designs(prepared(rows)), column, thresholds_for(archive, "")[0])
    if isinstance(pair, NotComputable):
        raise InputError(f"{archive.title} has no pair: {pair.reason}")
    matches = zip(pair.designs, pair.rewards, strict=True)
    return [int(rows.index[(rows["design"] == design) & (rows[REWARD] == reward)][0]) for design, reward in matches]


def row_of(archive: Archive, design: str) -> int:
    """By its id, or the start of it. Of a design that several searches hold, the best-trained."""
    rows = archive.rows if design == BEST else archive.rows[archive.rows["design"] == design]
    if rows.empty:
        rows = archive.rows[archive.rows["design"].str.startswith(design)]
        if rows["design"].nunique() != 1:
            raise InputError(
                f"{rows['design'].nunique()} designs of {archive.title} match {design!r}; give one id, or {BEST}. "
                "A body from a file is a design after `rcc import`"
            )
    if rows["task"].nunique() > 1:
        archive.require_one_task(f"design {design}")
    archive.require_comparable(rows.index, REWARD)
    return int(rows.sort_values(REWARD, ascending=False, kind="stable").index[0])


def stored_training(archive: Archive, index: int) -> Training | None:
    """The design's own training or, for an imported one, any that a later command made."""
    body, own = archive.body(index), archive.training(index)
    later = [
        TrainingProcedure.of(own.environment, each["recipe"], each["steps"], each["seed"])
        for each in declarations_of(archive.lab.store, body)
        if each.get("recipe") in RECIPES and not archive.was_trained(index)
    ]
    training = next(filter(None, (archive.lab.stored(Job(body, each)) for each in [own, *later])), None)
    if training is None:
        log.warning("The store has no policy for design %s, so that is left out.", body.id)
    return training
