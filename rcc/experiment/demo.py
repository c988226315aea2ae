"""A small, real study from start to end."""

from dataclasses import dataclass, replace

from rcc.experiment.analyze import analyze
from rcc.experiment.archive import Archive, Overrides, Source
from rcc.experiment.codesign import SearchSummary, run_searches
from rcc.experiment.lab import Lab
from rcc.experiment.plan import Plan, Settings
from rcc.experiment.publish import Published
from rcc.experiment.screen import screen

_MODEL = "demo-walker"
_SETTINGS = Settings(population=8, generations=2)


@dataclass(frozen=True)
class Demo:
    searches: list[SearchSummary]
    screening: Published
    analysis: Published


def demo(lab: Lab, ppo_steps: int, budget: int) -> Demo:
    settings = replace(_SETTINGS, ppo_steps=ppo_steps, budget=budget)
    plans = [Plan(settings), Plan(replace(settings, selection="nsga2"))]
    lab.open_store(fallback="demo")
    searches = run_searches(lab, plans)
    ours = Archive(lab, Source(search=searches[0].search), Overrides())
    screening = screen(ours, retrain=False, register=_MODEL, changes="", out=None)
    analysis = analyze(Archive(lab, Source(), Overrides()), measure=True, retrain=False, changes="", out=None)
    return Demo(searches, screening, analysis)
