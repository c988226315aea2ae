"""What the UI says of a search and of a design, and the colour in which it draws them."""

from collections.abc import Iterable, Mapping
from typing import Any

from rcc.options import defaults
from rcc.search.objectives import OBJECTIVES
from rcc.table import family_of, is_main_score, score_name
from rcc.tracking.markdown import code_block, plain
from rcc.tracking.schema import ARM, COLOUR, KIND, NOTE, SETTINGS, Entry
from rcc.tracking.store import Run, Store
from rcc.values.body import Body
from rcc.values.colours import arm_colours

VOXEL_KEY = "0 empty, 1 rigid, 2 soft, 3 horizontal actuator, 4 vertical actuator"


def stored_colours(store: Store) -> dict[str, str]:
    """The colour of each arm that has one, like '#0072B2'."""
    return _colours(store.runs(f"tags.{KIND} = 'search'"))


def colour_tag(search_tags: Mapping[str, str]) -> dict[str, str]:
    """A search's colour, for its designs. A search from release 1 has none."""
    return {COLOUR: search_tags[COLOUR]} if COLOUR in search_tags else {}


def search_entry(settings: Mapping[str, Any], arm: str, entry: Entry, others: Iterable[Run]) -> Entry:
    """The colour and description of a new search that starts with `entry`, beside the experiment's `others`."""
    tags = {COLOUR: arm_colours([arm], _colours(others))[arm]}
    if SETTINGS not in entry.tags:  # a copy from an archive brings its description along
        place = f"A search on {plain(settings['task'])}: arm **{plain(arm)}**, seed {settings['seed']}."
        text = f"{place} It {how_it_searches(settings)}. Its child runs are its designs, the bodies that it tried."
        declared = f"\n\nHow each score was made:\n\n{entry.tags[NOTE]}" if NOTE in entry.tags else ""
        tags[NOTE] = f"{text} Under Model metrics, a step is a generation.{declared}"
    return Entry(tags=tags)


def design_entry(body: Body, entry: Entry, search_tags: Mapping[str, str]) -> Entry:
    """The colour and description of the design that `entry` holds the rest of."""
    params = entry.params
    lines = [
        f"A body for {plain(params['task'])}, from generation {params['generation']} of arm "
        f"**{plain(params['arm'])}**, seed {params['seed']}. Under Artifacts, `body.png` shows it.",
        "",
        code_block(body.text.replace("/", "\n")),
        f"{VOXEL_KEY}.",
        "",
    ]
    for column, value, _ in entry.metrics:
        if is_main_score(column):
            how = "with no sensors, as a mean over restarts" if family_of(column) else "under a trained controller"
            lines.append(f"- Its {plain(score_name(column))} is **{value:.2f}**: its return {how}.")
    if "error" in entry.tags:
        lines.append(f"It failed: {plain(entry.tags['error'][:200])}")
    return Entry(tags=colour_tag(search_tags) | {NOTE: "\n".join(lines).strip()})


def how_it_searches(settings: Mapping[str, Any]) -> str:
    """Markdown that follows the name of an arm or a search, given the search's settings."""
    objective = OBJECTIVES.get(settings["selection"])
    selects = f"selects on {objective.selects_on}" if objective else ""
    if "archive" in settings:
        return "was imported" + (f", and {selects}" if selects else "")
    if "population" not in settings:
        return "comes from your own search loop" + (f", and {selects}" if selects else "")
    algorithm = settings.get("algorithm", defaults.ALGORITHM)
    method = "a genetic algorithm" if algorithm == "ga" else f"the algorithm {plain(algorithm)}"
    untrained = "" if settings["training"] else ", and trains no controllers"
    return f"{selects}, with {method} and a population of {settings['population']}{untrained}"


def _colours(searches: Iterable[Run]) -> dict[str, str]:
    oldest_last = sorted(searches, key=lambda run: -run.info.start_time)
    return {run.data.tags[ARM]: run.data.tags[COLOUR] for run in oldest_last if COLOUR in run.data.tags}
