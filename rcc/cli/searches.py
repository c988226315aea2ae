"""Commands that put searches in the store."""

from typing import Any

import click

from rcc.cli import options
from rcc.cli.terminal import run
from rcc.options import defaults
from rcc.search.objectives import OBJECTIVES


@click.command()
@options.task
@click.option(
    "--algorithm",
    default=defaults.ALGORITHM,
    help=f"How bodies are proposed: {', '.join(defaults.ALGORITHMS)}, or module:Name for an rcc.Searcher.",
)
@click.option(
    "--axes",
    help="For map-elites: two of reward, competence and the geometric features, each as name[:low:high][:cells].  "
    f"[default: {defaults.AXES}]",
)
@click.option(
    "--selection",
    type=click.Choice(list(OBJECTIVES)),
    help=f"What designs are ranked on.  [default: {defaults.SELECTION}, or competence with --ppo-steps 0]",
)
@click.option("--floor", help="For constrained: a reward, or a percentile like p40 of the reward-only search's.")
@click.option("--population", default=defaults.POPULATION, help="Designs in a generation.")
@click.option("--generations", default=defaults.GENERATIONS, help="After generation 0. More extends a search.")
@click.option("--shape", default="x".join(map(str, defaults.SHAPE)), help="Rows x columns of a body.")
@click.option("--mutation-rate", default=defaults.MUTATION_RATE, help="Chance that a cell is drawn again.")
@click.option("--seed", default=defaults.SEED, help="Seed of the search and its trainings.")
@click.option("--arm", help="Name in tables and charts.  [default: the selection, after any algorithm but ga]")
@options.training(inherited=False)
@options.family("Families to measure; selection uses the first.", (defaults.FAMILY,))
@options.measurement(inherited=False, seed="--measure-seed")
@options.allow_breaches
@options.site
def codesign(**given: Any) -> None:
    """Evolve bodies; train and measure each. The same command resumes.

    With --ppo-steps 0 nothing is trained, which is far cheaper; `rcc train-best` can follow.
    """
    run("codesign", given)


@click.command()
@click.argument("file", type=options.FILE)
@click.option("--generations", type=int, help="Extend every search to this many generations.")
@click.option("--searches-at-once", type=int, help="With 1, searches finish one after another.  [default: all]")
@click.option("--dry-run", is_flag=True, help="Count the designs and estimate the time; store nothing.")
@options.site
def study(**given: Any) -> None:
    """Run tasks x arms x seeds from a YAML file. The same command resumes."""
    run("study", given)


@click.command("train-best")
@click.option("--top", default=defaults.TRAINED_BEST, help="Designs of each search, by its own selection.")
@options.training(inherited=True)
@options.backend
@click.option("--task", help="Only this task's searches.")
@click.option("--arm", help="Only this arm's searches.")
@click.option("--search", metavar="ID", help="Only this search.")
@options.site
def train_best(**given: Any) -> None:
    """Train the best few designs of each search, and store their rewards."""
    run("train_best", given)


@click.command()
@click.option("--ppo-steps", default=defaults.DEMO_PPO_STEPS, help="Training steps for each design.")
@click.option("--budget", default=defaults.BUDGET, help="Trials in each restart (Q).")
@options.site
def demo(**given: Any) -> None:
    """Evolve two small paired arms, then screen, register and report."""
    run("demo", given)
