"""Builds a click command from each of `Experiment`'s, and an option from each declared one."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

import click

from rcc.api import Experiment
from rcc.cli.terminal import run
from rcc.options.derived import Option, as_text, options_in
from rcc.options.groups import Site

_METAVARS = {int: "INTEGER", float: "NUMBER"}


def all_commands() -> Iterator[click.Command]:
    for name, method in vars(Experiment).items():
        if (site := getattr(method, "site", None)) is not None:
            options = [*method.options.values(), *(options_in(Site)[each] for each in site)]
            as_json = click.Option(["--json", "as_json"], is_flag=True, help="Print JSON alone on stdout.")
            yield click.Command(
                name.strip("_").replace("_", "-"),
                callback=partial(run, name),
                params=[*map(_parameter, options), as_json],
                help=re.split(r"^(?:Args|Returns):$", method.__doc__, flags=re.MULTILINE)[0],
            )


def _parameter(option: Option) -> click.Parameter:
    """Values stay text here, since the method checks and converts them as it does Python's."""
    name, typed = option.name.replace("_", "-"), option.typed
    kind: Any = click.Path() if typed.metavar in ("PATH", "FILE", "FOLDER") else None
    if typed.is_argument:
        return click.Argument([name], required=option.is_required, type=kind)
    if option.kind is bool:
        flag = f"--{name}" if option.default is False else f"--{name}/--no-{name}"
        return click.Option([flag], is_flag=True, default=option.default, help=option.help)
    text = "" if option.is_inherited or option.default is None else as_text(option.default)
    return click.Option(
        [f"--{name}"],
        type=kind,
        multiple=typed.several,
        default=([text] if text else []) if typed.several else text or None,
        metavar=typed.metavar or _METAVARS.get(option.kind),
        help=option.help,
    )
