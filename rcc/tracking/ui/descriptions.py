"""What the UI says of a search and of a design, and the colour in which it draws them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rcc.options import defaults
from rcc.search.objectives import OBJECTIVES
from rcc.table import family_of, main_column, score_name
from rcc.tracking import upgrade
from rcc.tracking.searches import Search, SearchIdentity, all_searches
from rcc.tracking.store import Store
from rcc.tracking.ui.markdown import code_block, plain
from rcc.values.body import Body
from rcc.values.colours import arm_colours
from rcc.values.declarations import Declaration

VOXEL_KEY = "0 empty, 1 rigid, 2 soft, 3 horizontal actuator, 4 vertical actuator"


def stored_colours(store: Store) -> dict[str, str]:
    """The colour of each arm that has one, like '#0072B2'."""
    return _colours(all_searches(store))


def new_colour(arm: str, alongside: Iterable[str], others: Iterable[Search]) -> str:
    """For a new search of this arm, beside the experiment's others. Arms that come together get a table's colours."""
    return arm_colours([arm, *alongside], _colours(others))[arm]


def search_note(identity: SearchIdentity, arm: str, declarations: Sequence[Declaration]) -> str:
    text = (
        f"A search on {plain(identity.settings['task'])}: arm **{plain(arm)}**, seed {identity.settings['seed']}. "
        f"It {how_it_searches(identity)}. Its child runs are its designs, the bodies that it tried. "
        "Under Model metrics, a step is a generation."
    )
    declared = "\n".join(f"- `{main_column(each)}`: {plain(each)} (`{each.id}`)" for each in declarations)
    return f"{text}\n\nHow each score was made:\n\n{declared}" if declared else text


def design_note(body: Body, search: Search, cells: Mapping[str, Any], scores: Mapping[str, float]) -> str:
    lines = [
        f"A body for {plain(search.task)}, from generation {cells['generation']} of arm "
        f"**{plain(search.arm)}**, seed {search.seed}. Under Artifacts, `body.png` shows it.",
        "",
        code_block(body.text.replace("/", "\n")),
        f"{VOXEL_KEY}.",
        "",
    ]
    for column, value in scores.items():
        how = "with no sensors, as a mean over restarts" if family_of(column) else "under a trained controller"
        lines.append(f"- Its {plain(score_name(column))} is **{value:.2f}**: its return {how}.")
    if error := cells.get("error"):
        lines.append(f"It failed: {plain(error[:200])}")
    return "\n".join(lines).strip()


def how_it_searches(identity: SearchIdentity) -> str:
    """Markdown that follows the name of an arm or a search."""
    settings = identity.settings
    objective = OBJECTIVES.get(settings["selection"])
    selects = f"selects on {objective.selects_on}" if objective else ""
    if identity.is_import:
        return "was imported" + (f", and {selects}" if selects else "")
    if "population" not in settings:
        return "comes from your own search loop" + (f", and {selects}" if selects else "")
    algorithm = settings.get("algorithm", defaults.ALGORITHM)
    method = "a genetic algorithm" if algorithm == "ga" else f"the algorithm {plain(algorithm)}"
    untrained = "" if settings["training"] else ", and trains no controllers"
    inherits = ", in which children inherit their parents' controllers" if "child_steps" in settings else ""
    return f"{selects}, with {method} and a population of {settings['population']}{untrained}{inherits}"


def _colours(searches: Iterable[Search]) -> dict[str, str]:
    oldest_last = sorted(searches, key=lambda search: -search.run.started)
    return {search.arm: colour for search in oldest_last for colour in upgrade.colour_tag(search.run).values()}
