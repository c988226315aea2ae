"""Commands that put searches in the store."""

from pathlib import Path
from typing import Any

import click

from rcc import defaults
from rcc.cli import options
from rcc.search.rules import SELECTIONS

_IDS_SHOWN = 5


@click.command()
@click.option("--task", default=defaults.TASK, help="Walker-v0, Carrier-v0, DownStepper-v0 or another EvoGym task.")
@click.option("--selection", type=click.Choice(SELECTIONS), default=defaults.SELECTION, help="What survival ranks on.")
@click.option("--floor", help="For constrained: a reward, or a percentile like p40 of the reward-only search's.")
@click.option("--population", default=defaults.POPULATION, help="Designs in a generation.")
@click.option("--generations", default=defaults.GENERATIONS, help="After generation 0. More extends a search.")
@click.option("--shape", default="x".join(map(str, defaults.SHAPE)), help="Rows x columns of a body.")
@click.option("--mutation-rate", default=defaults.MUTATION_RATE, help="Chance that a cell is drawn again.")
@click.option("--seed", default=defaults.SEED, help="Seed of the search and its trainings.")
@click.option("--arm", help="Name in tables and charts.  [default: the selection]")
@options.training(inherited=False)
@options.family("Families to measure; selection uses the first.", (defaults.FAMILY,))
@options.measurement(inherited=False, seed="--measure-seed")
@options.site
def codesign(**given: Any) -> None:
    """Evolve bodies; train and measure each. The same command resumes."""
    from rcc.cli.terminal import conclude, session
    from rcc.experiment import codesign as workflow
    from rcc.experiment.plan import Settings

    with session(given) as lab:
        searches = workflow.codesign(lab, options.take(Settings, given))
    conclude(given, lab, {"searches": searches}, lambda: _show_searches(searches))


@click.command()
@click.argument("file", type=options.FILE)
@click.option("--generations", type=int, help="Extend every search to this many generations.")
@click.option("--dry-run", is_flag=True, help="Count the designs and estimate the time; store nothing.")
@options.site
def study(file: Path, generations: int | None, dry_run: bool, **given: Any) -> None:
    """Run tasks x arms x seeds from a YAML file. The same command resumes."""
    from rcc.cli.terminal import conclude, duration, say, session
    from rcc.experiment.study import estimate, run_study
    from rcc.experiment.study_file import read_study

    parsed = read_study(file, generations)
    if dry_run:
        cost = estimate(parsed, given["workers"])
        sentence = (
            f"{parsed.name}: {cost.searches:,} searches, {cost.designs:,} designs. At this machine's speed, and if "
            f"nothing is reused, about {duration(3600 * cost.core_hours)} of one core, "
            f"or {duration(3600 * cost.hours)} with --workers {cost.workers}."
        )
        conclude(given, None, vars(cost), lambda: say(sentence))
        return
    with session(given) as lab:
        searches = run_study(lab, parsed)
    conclude(given, lab, {"searches": searches}, lambda: _show_searches(searches))


@click.command("import")
@click.argument("path", type=options.PATH)
@click.option("--task", help="The task that the rewards are from; if the file names tasks, the one to take.")
@click.option("--arm", help="Likewise, the name in tables and charts.  [default: the file's, or imported]")
@click.option("--seed", type=int, help="Likewise; it tells repeats of one arm apart.  [default: the file's, or 0]")
@options.experiment
@options.as_json
def import_(path: Path, task: str | None, arm: str | None, seed: int | None, **given: Any) -> None:
    """Turn a finished EvoGym run, a design table or any bodies into searches."""
    from rcc.cli.terminal import conclude, session
    from rcc.experiment.importing import import_archive

    with session(given) as lab:
        searches = import_archive(lab, path, task, arm, seed)
    conclude(given, lab, {"searches": searches}, lambda: _show_imports(searches))


@click.command()
@click.option("--ppo-steps", default=100_000, help="Training steps for each design.")
@click.option("--budget", default=defaults.BUDGET, help="Trials in each restart (Q).")
@options.site
def demo(ppo_steps: int, budget: int, **given: Any) -> None:
    """Evolve two small paired arms, then screen, register and report."""
    from rcc.cli.terminal import conclude, say, session, show_findings
    from rcc.experiment import demo as workflow

    with session(given) as lab:
        done = workflow.demo(lab, ppo_steps, budget)

    def show() -> None:
        _show_searches(done.searches)
        show_findings([done.screening.result.screening], done.screening.notes)
        say(f"The full report is report.html, among the artifacts of the run 'analysis of {lab.store.experiment}'.")

    conclude(given, lab, vars(done), show)


def _show_imports(searches: list[Any]) -> None:
    from rcc.cli.terminal import say, show_declarations

    for found in searches:
        best = "" if found.best_reward is None else f"; the best is {found.best_reward:.3f}"
        say(
            f"Imported {found.designs} designs on {found.task} as arm {found.arm}, seed {found.seed}. "
            f"{found.with_reward} have a reward{best}."
        )
        for flagged, flag in (
            (found.missing_reward, "no reward"),
            (found.zero_reward, "a reward of exactly 0.0, as EvoGym records a crash"),
        ):
            if flagged:
                more = ", ..." if flagged[_IDS_SHOWN:] else ""
                say(f"{len(flagged)} have {flag}: {', '.join(flagged[:_IDS_SHOWN])}{more}", "yellow")
        if found.left_out:
            say(f"Scores without a declaration were left out of {', '.join(found.left_out)}.", "yellow")
    show_declarations({name: one["summary"] for found in searches for name, one in found.declarations.items()})


def _show_searches(searches: list[Any]) -> None:
    from rcc.cli.terminal import show_declarations, show_table

    show_table(
        "Each search's highest-reward design",
        ("search", "designs", "design", "body", "reward", "competence"),
        (
            (
                f"{each.task}\n{each.arm} seed {each.seed}\n{each.search}",
                f"{each.designs}\n{each.failed} failed" if each.failed else each.designs,
                each.best_design,
                each.best_body.replace("/", "\n"),
                f"{each.task_reward:.2f}\n{each.declarations['task_reward']['id']}",
                "\n".join(
                    f"{family} {score:.2f}\n{each.declarations[f'competence.{family}']['id']}"
                    for family, score in each.competence.items()
                ),
            )
            for each in searches
        ),
    )
    show_declarations({one["id"]: one["summary"] for each in searches for one in each.declarations.values()})
