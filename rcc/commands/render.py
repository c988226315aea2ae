"""Pictures of designs: a GIF of one or two in motion, or a sheet of the best."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from rcc.basics.errors import InputError
from rcc.competence.measurement import Measurement
from rcc.competence.tuning import Tuning
from rcc.io.files import write_atomically
from rcc.lab.animation import comparison_gif
from rcc.lab.choosing import BEST, PAIR, best_first, matched_pair
from rcc.lab.controllers import Controllers
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import Dispatcher, Job, log
from rcc.lab.publish import thresholds_for
from rcc.lab.written import Written, summary_of, written
from rcc.options.commands import Render
from rcc.procedure import Result
from rcc.report.pictures.sheets import design_sheet
from rcc.report.writing import counted, number
from rcc.table import REWARD, competence, family_of
from rcc.values.declarations import CompetenceDeclaration, TuningDeclaration

_MOST_CELLS = 100
_LONGEST_NAME = 28
_CHOSEN_ON = "They were chosen on these scores, which are therefore too high."
_REMEASURED = "Competence was measured again after the ranking, so it need not fall in order."


def render(dispatcher: Dispatcher, design: str, options: Render) -> Written:
    top, wanted, out = options["top"], options["declaration"], options["out"]
    if top is not None and (design != BEST or wanted):
        raise InputError("--top draws the best designs as they are; leave out --design and --declaration")
    if design == PAIR and wanted:
        raise InputError("--declaration chooses among one design's gaits and policies; leave it out for a pair")
    what, ending = ("render writes a GIF", ".gif") if top is None else ("render --top writes a PNG", ".png")
    if out and out.suffix.lower() != ending:
        raise InputError(f"{what}, and {out} is not named like one; end the name in {ending}")
    designs = Designs.chosen(dispatcher, options)
    return _gif(designs, design, wanted, out) if top is None else _sheet(designs, top, out)


def _gif(designs: Designs, design: str, wanted: Sequence[str], out: Path | None) -> Written:
    family = designs.procedures.only_family("render")
    if design == PAIR:
        indices = matched_pair(designs, family, thresholds_for(designs)[0])
        chosen = [_after_the_choice(designs, index, family) for index in indices]
    else:
        chosen = [Controllers.of_design(designs, design, wanted)]
    rows = [_shown(each) for each in chosen]
    out = out or Path("-".join(each.body.id for each in chosen) + ".gif")
    write_atomically(out, comparison_gif(*rows))
    for result in (gait for _, gait in rows if gait):
        log.info("%s\n%s: %s", summary_of(result), result.declaration.id, result.declaration)
    return written(designs.dispatcher, "render", designs.title, [out])


def _shown(chosen: Controllers) -> tuple[Result | None, Measurement | Tuning | None]:
    training = chosen.training()
    if training and chosen.is_on_reward_alone:
        return training, None
    return training, (chosen.wanted(TuningDeclaration) and chosen.tuning()) or chosen.measurement()


def _after_the_choice(designs: Designs, index: int, family: str) -> Controllers:
    """The pair is the extreme of many, so its gaits come from restarts that had no part in choosing it."""
    procedure = designs.procedures.fresh_measuring(index, family)
    job = Job(designs.body(index), procedure)
    designs.dispatcher.result("Measuring anew", job)
    log.info("Design %s is shown at fresh restarts, which had no part in choosing the pair.", job.body.id)
    return Controllers(designs, index, [procedure.declaration.id])


def _sheet(designs: Designs, top: int, out: Path | None) -> Written:
    """The best of each task. An experiment's leaders are measured again; for a file, nothing is computed."""
    tasks = {task: replace(designs, rows=rows.copy()) for task, rows in designs.rows.groupby("task")}
    rank = partial(best_first, top=top, may_measure=not designs.file)
    ranked = {task: found for task, own in tasks.items() if (found := rank(own)).order}
    if not ranked:
        raise InputError(f"no design of {designs.title} has a score to rank it by; run `rcc measure` first")
    cells, meanings, caveats = [], dict[str, None](), dict[str, None]()
    one_origin = len(designs.rows[["arm", "seed"]].drop_duplicates()) == 1
    for task, ranking in ranked.items():
        rows = tasks[task].rows.loc[ranking.order[:top]]
        wanted = dict.fromkeys([*ranking.columns, REWARD, *map(competence, designs.procedures.families)])
        columns = [name for name in wanted if name in rows and rows[name].count()]
        designs.require_comparable(rows.index, *columns)
        if all(ranking.is_remeasured(row) for _, row in rows.iterrows()):
            columns = [ranking.reported(rows.iloc[0], name) for name in columns]
            caveats[_REMEASURED] = None
        elif ranking.leaders:
            caveats[_CHOSEN_ON] = None
        for place, (index, row) in enumerate(rows.iterrows(), start=1):
            name = f"{place}. {row['design']}" if top > 1 else row["design"]
            born = f"generation {row['generation']}"
            lines = [name, *_scores(row, columns), born if one_origin else f"{_origin(row)}, {born}"]
            cells.append((designs.body(index), [_short(task), *lines] if len(tasks) > 1 else lines))
        meanings |= dict.fromkeys(
            _meaning(tasks[task], rows, name, len(tasks) == 1) for name in columns if name != REWARD
        )
    if len(cells) > _MOST_CELLS:
        raise InputError(f"the sheet would hold {len(cells)} designs, and the limit is {_MOST_CELLS}; give --task")
    if len(tasks) > 1:
        title = f"The {_leading(top)} on each of {counted(len(ranked), 'task')}"
    else:
        title = f"{task}: the {_leading(len(cells))} of {counted(designs.rows['design'].nunique(), 'body')}"
    rules = " or the ".join(dict.fromkeys(each.words for each in ranked.values()))
    source = _short(designs.title) + (f" (arm {_origin(designs.rows.iloc[0])})" if one_origin else "")
    order = f", in reading order. Number 1 has the {rules}" if top > 1 else f". Best means the {rules}"
    notes = [f"From {source}{order}.", *meanings, *caveats]
    out = out or Path("top.png")
    write_atomically(out, design_sheet(title, notes, cells))
    return written(designs.dispatcher, "render", designs.title, [out])


def _scores(row: pd.Series, columns: list[str]) -> list[str]:
    names = ("reward" if column == REWARD else f"{family_of(column)} competence" for column in columns)
    values = ("not known" if pd.isna(row[column]) else number(row[column]) for column in columns)
    return [f"{name} {value}" for name, value in zip(names, values, strict=True)]


def _origin(row: pd.Series) -> str:
    return f"{_short(row['arm'])}, seed {row['seed']}"


def _leading(count: int) -> str:
    return f"top {count}" if count > 1 else "best"


def _meaning(designs: Designs, rows: pd.DataFrame, column: str, with_id: bool) -> str:
    declaration = designs.usual_declaration(list(rows.index), [column])
    if not isinstance(declaration, CompetenceDeclaration):
        return f"{family_of(column)} competence is as the table gave it, with no declaration."
    restarts = counted(len(declaration.restarts), "restart")
    which = declaration.id if with_id else f"Q={declaration.budget}"  # each task has an id of its own
    return f"{family_of(column)} competence is the mean of {restarts}, not the best gait's return ({which})."


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."
