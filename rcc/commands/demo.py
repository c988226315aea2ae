"""A small, real study from start to end."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rcc.analysis.screening import Choice, Noise, ranked_band
from rcc.basics import shell
from rcc.commands.analyze import Analysis, analyze
from rcc.commands.screen import Screened, screen
from rcc.io.files import write_atomically
from rcc.lab.animation import comparison_gif
from rcc.lab.designs import Designs
from rcc.lab.dispatcher import Dispatcher, Job
from rcc.lab.publish import Published
from rcc.lab.searching.plan import Plan
from rcc.lab.searching.starting import run_searches
from rcc.lab.searching.summaries import SearchSummary
from rcc.options import commands
from rcc.options.derived import command_line, complete
from rcc.report.display import Displayed
from rcc.report.document import Block, Grid, Line
from rcc.report.pictures.robots import distances
from rcc.report.writing import exact_percent, number, signed
from rcc.search.algorithms import GeneticAlgorithm
from rcc.table import REWARD, competence
from rcc.values.body import Body

_MODEL = "demo-walker"
_GIF, _REPORT = Path("demo-walker.gif"), Path("demo-report.html")
_SIZE = {"population": 6, "generations": 2}


class FromSixWalkers(GeneticAlgorithm):
    """Starts where longer searches ended, so that even a short one has several good bodies to choose from."""

    def first_population(self) -> list[Body]:
        # From studies/paper-arms. We chose ones that learn to walk within the demo's few steps.
        walkers = (
            "30140/40242/32204/34331/00013",
            "34114/10044/32133/13321/44013",
            "00012/40242/14440/43442/30324",
            "30143/40240/32204/04331/13013",
            "34111/00140/30131/22321/44033",
            "02212/12330/41421/40343/00003",
        )
        return [Body.from_text(text) for text in walkers]


@dataclass(frozen=True)
class Contender:
    """A design whose reward is nearly the best."""

    design: str
    reward: float
    competence: float


@dataclass(frozen=True, repr=False)
class Demo(Displayed):
    """What `demo` gives."""

    searches: list[SearchSummary]
    screening: Published[Screened]
    analysis: Published[Analysis]
    experiment: str
    band: list[Contender]
    """Of the search on reward alone. The pick comes first."""
    voxels_walked: list[float]
    """By the pick: under its policy, and under its best gait at fresh restarts."""

    def blocks(self) -> Iterator[Block]:
        first, second = self.searches
        yield Line(
            f"From six good walkers, the demo bred more in two ways. The arm '{first.arm}' selected on reward: "
            f"how far a body walks under a trained controller. '{second.arm}' also valued competence: how far it walks "
            "under a simple wave, with no sensors."
        )
        if isinstance(choice := self.screening.result.screening.searches[0].choice, Choice):
            yield from self._choice(choice)
        yield Line("\nWhich way of searching is better?", "bold")
        yield from map(Line, self.analysis.summary.claims[:1])
        yield Line(f"{self.analysis.report} has all the findings, and says how each number was made.")
        yield Line("\nNext", "bold")
        if self.band:
            export = {"experiment": self.experiment, "design": self.band[0].design, "out": "robot"}
            yield Line(f"Get the pick's body, gait and controller:  {shell.pasteable(command_line('export', export))}")
        yield Line("Evolve your own, from random bodies:  rcc codesign --ppo-steps 100000 --experiment mine")

    def _choice(self, choice: Choice) -> Iterator[Block]:
        trained, waved = self.voxels_walked
        yield Line("\nA robot that walks", "bold")
        yield Line(
            f"The pick below covers {trained:.0f} voxels under its trained controller, and {waved:.0f} under a wave. "
            f"Watch it in {_GIF}" + (", above the last design of the table." if self.band[1:] else ".")
        )
        yield Line("\nWhich body to build?", "bold")
        within = exact_percent(self.screening.result.screening.thresholds.band)
        if not self.band[1:]:
            yield Line(f"No other design comes within {within} of the best reward, so there is nothing to choose.")
            return
        remarks = {choice.highest_reward.design: "the highest reward", choice.pick.design: "the pick"}
        yield Grid(
            f"{len(self.band)} designs of the arm '{self.searches[0].arm}' are within {within} of its best reward",
            ("design", "reward", "competence", ""),
            [
                (each.design, number(each.reward), number(each.competence), remarks.get(each.design, ""))
                for each in self.band
            ],
        )
        if not choice.changed:
            yield Line("The most competent of them has the highest reward too.")
        elif isinstance(choice.fresh_gain, float) and isinstance(choice.noise, Noise):
            yield Line(
                f"Against the highest reward, the pick gives up {number(choice.reward_given_up, 3)}. Measured "
                f"again with new waves, its gain in competence is {signed(choice.fresh_gain)}, which is "
                f"{'within' if choice.noise.within else 'beyond'} the noise of ±{number(choice.noise.margin)}."
            )


def demo(dispatcher: Dispatcher, options: commands.Demo) -> Demo:
    settings = {**options, **_SIZE, "algorithm": FromSixWalkers}
    plans = [Plan(settings | {"selection": arm, "arm": arm}) for arm in ("reward", "nsga2")]
    experiment = dispatcher.open_store(fallback="demo").experiment
    searches = run_searches(dispatcher, plans).searches
    screening = screen(dispatcher, {"search": searches[0].search, "register": _MODEL, "retrain": False, "family": ()})
    analysis = analyze(dispatcher, complete(commands.Analyze, {"out": _REPORT}))
    designs, found = Designs.chosen(dispatcher, {"search": searches[0].search}), screening.result.screening
    ranked = ranked_band(designs.rows, found.families, found.thresholds)
    band = [Contender(row["design"], row[REWARD], row[competence(designs.family)]) for _, row in ranked.iterrows()]
    shown = [*dict.fromkeys(ranked.index[[0, -1]])] if band else []
    return Demo(searches, screening, analysis, experiment, band, _film(designs, shown) if shown else [])


def _film(designs: Designs, indices: list[int]) -> list[float]:
    """Draw each design under its policy and its gait, and give the distances that the first covers."""
    procedures, jobs = designs.procedures, {}
    for index in indices:
        jobs[index, "policy"] = Job(designs.body(index), procedures.training(index))
        jobs[index, "gait"] = Job(designs.body(index), procedures.fresh_measuring(index, designs.family))
    results = designs.dispatcher.gather("Controllers", jobs)
    rows = [(results[index, "policy"], results[index, "gait"]) for index in indices]
    write_atomically(_GIF, comparison_gif(*rows))
    return [float(distances(result.rollout())[-1]) for result in rows[0]]
