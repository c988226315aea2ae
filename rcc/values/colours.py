"""One colour for each arm, the same in MLflow, the report and a paper's figures."""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping

BLUE, VERMILION, GREEN, PURPLE = "#0072B2", "#D55E00", "#009E73", "#CC79A7"
ORANGE, SKY, WINE, YELLOW = "#E69F00", "#56B4E9", "#882255", "#F0E442"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, WINE, YELLOW)
"""Okabe and Ito's colours, which readers with colour blindness can tell apart. Yellow is faint, so it comes last.

Paul Tol's wine stands in for their black, which figures keep for what is not an arm.
"""

_USUAL = {"reward": BLUE, "nsga2": VERMILION, "competence": GREEN, "weighted": PURPLE, "constrained": ORANGE}
_FOR_OTHER_NAMES = (VERMILION, GREEN, PURPLE, ORANGE, SKY)


def arm_colours(arms: Iterable[str], taken: Mapping[str, str] | None = None) -> dict[str, str]:
    """A colour like '#0072B2' for each arm. No two arms share one until all eight are in use.

    An arm gets the colour that its name suggests, or if another arm has that, the first free one. `taken` holds the
    colours that arms already have, which they keep, so that adding an arm to an experiment changes no other.
    """
    colours = dict(taken or {})
    arms = sorted(set(arms), key=lambda arm: (arm not in _USUAL, arm))
    for arm in arms:
        if arm not in colours:
            uses = Counter(colours.values())
            colours[arm] = min((_suggested(arm), *PALETTE), key=lambda colour: uses[colour])
    return {arm: colours[arm] for arm in arms}


def _suggested(arm: str) -> str:
    return _USUAL.get(arm) or _FOR_OTHER_NAMES[zlib.crc32(arm.encode()) % len(_FOR_OTHER_NAMES)]
