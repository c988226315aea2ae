"""A small, real study from start to end."""

from collections.abc import Iterator
from dataclasses import dataclass

from rcc.commands.analyze import Analysis, analyze
from rcc.commands.screen import Screened, screen
from rcc.lab.dispatcher import Dispatcher
from rcc.lab.publish import Published
from rcc.lab.searching.evolving import run_searches
from rcc.lab.searching.plan import Plan
from rcc.lab.searching.summaries import Searches, SearchSummary
from rcc.options import commands
from rcc.options.derived import complete
from rcc.report.display import Displayed
from rcc.report.document import Block, Line

_MODEL = "demo-walker"
_SIZE = {"population": 8, "generations": 2}


@dataclass(frozen=True, repr=False)
class Demo(Displayed):
    """What `demo` gives."""

    searches: list[SearchSummary]
    screening: Published[Screened]
    analysis: Published[Analysis]

    def blocks(self) -> Iterator[Block]:
        yield from Searches(self.searches).blocks()
        yield from self.screening.blocks()
        yield Line("In MLflow, the experiment's description has the findings, and links to the report and the curves.")


def demo(dispatcher: Dispatcher, options: commands.Demo) -> Demo:
    plans = [Plan({**options, **_SIZE, "selection": selection}) for selection in (None, "nsga2")]
    dispatcher.open_store(fallback="demo")
    searches = run_searches(dispatcher, plans).searches
    screening = screen(dispatcher, {"search": searches[0].search, "register": _MODEL, "retrain": False, "family": ()})
    return Demo(searches, screening, analyze(dispatcher, complete(commands.Analyze, {})))
