"""The commands as MLproject entry points. `python -m rcc.cli.project` prints the MLproject file."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import psutil

from rcc.basics.errors import InputError
from rcc.basics.interrupts import uninterrupted
from rcc.cli import cli, main

_TRUE, _FALSE = ("true", "yes", "1"), ("false", "no", "0")


def parameters(command: click.Command) -> dict[str, click.Parameter]:
    """By their names in MLproject: `ppo_steps` for `--ppo-steps`."""
    return {parameter.opts[0].lstrip("-").replace("-", "_"): parameter for parameter in command.params}


def run(name: str, words: list[str]) -> None:
    """Run a command on MLflow's `--key value` pairs, in which an empty value stands for the default."""
    known = parameters(cli.commands[name])
    options, arguments = [], []
    for key, value in zip(words[::2], words[1::2], strict=False):
        parameter = known.get(key.removeprefix("--").replace("-", "_"))
        is_flag = isinstance(parameter, click.Option) and parameter.is_flag
        if parameter is None:
            options.append(f"{key}={value}")  # for click to refuse
        elif isinstance(parameter, click.Argument):
            arguments += [value] if value else []
        elif is_flag and value.lower() in _TRUE + _FALSE:
            options += parameter.opts if value.lower() in _TRUE else parameter.secondary_opts
        elif value:
            options.append(f"{parameter.opts[0]}={value}")
    main([name, *options, "--", *arguments], within=_under_mlflow())


@contextlib.contextmanager
def _under_mlflow() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        with uninterrupted():  # the run can be ended only once MLflow is loaded
            from rcc.tracking.project_run import ending
            from rcc.tracking.store import PROJECT_RUN

            if run_id := os.environ.get(PROJECT_RUN):
                _go_to_callers_folder()
                stack.enter_context(ending(run_id))
        yield


def _go_to_callers_folder() -> None:
    """MLflow starts a command in the project's folder, and does not say where the user is. Its own process is there."""
    project = Path.cwd()
    try:
        # Between the two may be a shell or a launcher, whose command line names the entry point.
        callers = (each for each in psutil.Process().parents() if "-m entrypoints" not in " ".join(each.cmdline()))
        os.chdir(next(callers).cwd())
    except (psutil.Error, StopIteration) as error:
        raise InputError(
            "the process of `mlflow run` has ended or is hidden, so its folder is unknown; use `rcc`"
        ) from error
    # Python has put the project's folder first, and has taken a relative PYTHONPATH from there.
    if Path(sys.path[0]) == project:
        given = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        sys.path[:1] = [str(Path(folder).absolute()) for folder in given]


def project() -> dict[str, Any]:
    entry_points = {}
    for name, command in cli.commands.items():
        known = parameters(command)
        entry_points[name] = {
            "parameters": {key: _declared(parameter) for key, parameter in known.items()},
            "command": " ".join([f"python -m entrypoints {name}", *(f"--{key} {{{key}}}" for key in known)]),
        }
    return {"name": "rcc", "conda_env": "conda.yaml", "entry_points": entry_points}


def _declared(parameter: click.Parameter) -> dict[str, str]:
    if parameter.required:
        return {"type": "path" if isinstance(parameter.type, click.Path) else "string"}
    default = parameter.to_info_dict()["default"]
    if isinstance(parameter, click.Option) and parameter.is_flag and default is not None:
        default = str(bool(default)).lower()
    elif parameter.multiple:
        default = ",".join(default or ())
    return {"type": "string", "default": "" if default is None else str(default)}


if __name__ == "__main__":
    import yaml

    print("# Written by `python -m rcc.cli.project > MLproject`. An empty value means the command's default.")
    print(yaml.safe_dump(project(), sort_keys=False, default_flow_style=None, width=100), end="")
