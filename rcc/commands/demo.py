"""A small, real study from start to end."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from rcc.commands.analyze import Analysis, analyze
from rcc.commands.screen import Screened, screen
from rcc.lab.designs import Source, choose_designs
from rcc.lab.dispatcher import Dispatcher
from rcc.lab.procedures import Overrides, Procedures
from rcc.lab.publish import Published, Reporting
from rcc.lab.searching.evolving import run_searches
from rcc.lab.searching.plan import Plan, Settings
from rcc.lab.searching.summaries import Searches, SearchSummary
from rcc.report.display import Displayed
from rcc.report.document import Block, Line
from rcc.report.reports import finding_blocks

_MODEL = "demo-walker"
_SETTINGS = Settings(population=8, generations=2)


@dataclass(frozen=True, repr=False)
class Demo(Displayed):
    """What `demo` gives."""

    searches: list[SearchSummary]
    screening: Published[Screened]
    analysis: Published[Analysis]

    def blocks(self) -> Iterator[Block]:
        yield from Searches(self.searches).blocks()
        yield from finding_blocks([self.screening.result.screening], self.screening.notes)
        yield Line("In MLflow, the experiment's description has the findings, and links to the report and the curves.")


def demo(dispatcher: Dispatcher, ppo_steps: int, budget: int) -> Demo:
    settings = replace(_SETTINGS, ppo_steps=ppo_steps, budget=budget)
    plans = [Plan(settings), Plan(replace(settings, selection="nsga2"))]
    dispatcher.open_store(fallback="demo")
    searches = run_searches(dispatcher, plans).searches
    designs = choose_designs(dispatcher, Source(search=searches[0].search))
    procedures = Procedures(designs, Overrides(), dispatcher.tasks, designs.whole)
    screening = screen(dispatcher, designs, procedures, Reporting(), retrain=False, register=_MODEL)
    designs = choose_designs(dispatcher, Source())
    procedures = Procedures(designs, Overrides(), dispatcher.tasks)
    analysis = analyze(dispatcher, designs, procedures, Reporting(), measure=True, retrain=False)
    return Demo(searches, screening, analysis)
