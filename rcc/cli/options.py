"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from rcc.basics.whole_numbers import as_whole
from rcc.options import defaults

Decorator = Callable[[Any], Any]

PATH = click.Path(path_type=Path)
FILE = click.Path(path_type=Path, dir_okay=False)


class _Whole(click.types.IntParamType):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(as_whole(value), param, ctx)


def with_whole_numbers(command: click.Command) -> click.Command:
    """Let each of its integer options be written like 6e5."""
    for parameter in command.params:
        if parameter.type is click.INT:
            parameter.type = _Whole()
    return command


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def listing(name: str, default: tuple[str, ...], help: str) -> Decorator:
    """An option that takes several values, between commas or by being repeated. 'none' gives no value."""
    return click.option(name, multiple=True, default=[",".join(default)] if default else [], help=help)


def _setting(name: str, kind: Any, default: Any, help: str, inherited: bool) -> Decorator:
    if inherited:
        return click.option(name, type=kind, help=f"{help}  [default: the search's, or {default or 'stock'}]")
    return click.option(name, type=kind, default=default, help=help)


def measurement(*, inherited: bool, seed: str = "--seed") -> Decorator:
    """With `inherited`, an option that is left out follows the search that a design came from."""
    return together(
        _setting("--budget", int, defaults.BUDGET, "Trials in each restart (Q).", inherited),
        _setting("--restarts", int, defaults.RESTARTS, "Restarts that a score averages.", inherited),
        _setting(
            seed,
            int,
            str(defaults.SEED) if inherited else defaults.SEED,
            "Seed of the family's draws.",
            inherited,
        ),
        _setting("--sampler", click.Choice(defaults.SAMPLERS), defaults.SAMPLER, "Optuna sampler.", inherited),
        physics(inherited=inherited),
        backend,
    )


def physics(*, inherited: bool) -> Decorator:
    return _setting("--physics", str, "", "Changes to the physics, like gravity=80,mass=2.", inherited)


def training(*, inherited: bool) -> Decorator:
    return together(
        _setting("--ppo-steps", int, defaults.PPO_STEPS, "Training steps for each design.", inherited),
        _setting("--recipe", click.Choice(defaults.RECIPES), defaults.RECIPE, "PPO settings.", inherited),
        click.option("--ppo", help="Changes to the recipe under Stable-Baselines3's names, like ent_coef=0.01."),
    )


def family(help: str, default: tuple[str, ...] = ()) -> Decorator:
    return listing("--family", default, f"{help} One of {', '.join(defaults.FAMILIES)}, or module:Name.")


task = click.option("--task", default=defaults.TASK, help="One of `rcc tasks`, a task's .yaml file, or module:Name.")
backend = click.option(
    "--backend",
    type=click.Choice(defaults.BACKENDS),
    default=defaults.BACKEND,
    help="Simulator; auto prefers compiled.",
)
keys = click.option("--keys", help="Which key or column of PATH holds what, like body=shape,reward=score.")
allow_breaches = click.option(
    "--allow-breaches", is_flag=True, help="Give EvoGym's raw returns, even where a point sinks into the floor."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON alone on stdout.")
experiment = click.option("--experiment", help="MLflow experiment to read and write.")
site = together(
    experiment,
    click.option("--workers", type=int, help="Local worker processes.  [default: one a core]"),
    click.option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster instead of local workers."),
    as_json,
)
source = together(
    click.option("--table", type=FILE, help="Read designs from this CSV or Parquet table, not the experiment."),
    click.option("--task", help="Only this task's designs."),
    click.option("--arm", help="Only this arm's designs."),
    click.option("--search", metavar="ID", help="Only this search's designs."),
)
report = together(
    click.option("--thresholds", default="", help="Changes to the thresholds, like band=0.1. Reported as such."),
    click.option("--out", type=FILE, help="Also write the HTML report to this file."),
)
