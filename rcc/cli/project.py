"""The commands as MLproject entry points. `python -m rcc.cli.project` prints the MLproject file."""

import sys
from typing import Any

import click

from rcc.cli import cli, main

_TRUE, _FALSE = ("true", "yes", "1"), ("false", "no", "0")


def parameters(command: click.Command) -> dict[str, click.Parameter]:
    """By their names in MLproject: `ppo_steps` for `--ppo-steps`."""
    return {parameter.opts[0].lstrip("-").replace("-", "_"): parameter for parameter in command.params}


def run(name: str) -> None:
    """Run a command on MLflow's `--key value` pairs, in which an empty value stands for the default."""
    known, words = parameters(cli.commands[name]), sys.argv[1:]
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
    main([name, *options, "--", *arguments])


def project() -> dict[str, Any]:
    entry_points = {}
    for name, command in cli.commands.items():
        known = parameters(command)
        module = "import_run" if name == "import" else name.replace("-", "_")
        entry_points[name] = {
            "parameters": {key: _declared(parameter) for key, parameter in known.items()},
            "command": " ".join([f"python -m entrypoints.{module}", *(f"--{key} {{{key}}}" for key in known)]),
        }
    return {"name": "rcc", "conda_env": "conda.yaml", "entry_points": entry_points}


def _declared(parameter: click.Parameter) -> dict[str, str]:
    if parameter.required:
        return {"type": "path" if isinstance(parameter.type, click.Path) else "string"}
    default = parameter.to_info_dict()["default"]
    if isinstance(parameter, click.Option) and parameter.is_flag:
        default = str(bool(default)).lower()
    elif parameter.multiple:
        default = ",".join(default or ())
    return {"type": "string", "default": "" if default is None else str(default)}


if __name__ == "__main__":
    import yaml

    print("# Written by `python -m rcc.cli.project > MLproject`. An empty value means the command's default.")
    print(yaml.safe_dump(project(), sort_keys=False, default_flow_style=None, width=100), end="")
