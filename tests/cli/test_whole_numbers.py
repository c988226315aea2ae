"""6e5 is a whole number wherever one is given."""

import click
import pytest

import rcc
from rcc.cli import cli


def test_every_integer_option_takes_an_exponent():
    options = [each for command in cli.commands.values() for each in command.params if each.type.name == "integer"]
    assert {repr(option.type.convert("6e5", option, None)) for option in options} == {"600000"}
    with pytest.raises(click.BadParameter, match="not a valid integer"):
        options[0].type.convert("6e-1", options[0], None)


def test_ppo_settings_take_one():
    plain = rcc.Recipe(n_steps=100, net_arch=[20])
    assert rcc.Recipe.of("tuned", "n_steps=1e2,net_arch=2e1") == rcc.Recipe(n_steps=1e2, net_arch=2e1) == plain


def test_python_takes_one():
    body = rcc.Body([[3, 3]])
    assert (
        rcc.measure(body, "Walker-v0", budget=2e0, restarts=1e0).declaration
        == rcc.measure(body, "Walker-v0", budget=2, restarts=1).declaration
    )
    with pytest.raises(rcc.InputError, match=r"budget is 2\.5"):
        rcc.measure(body, "Walker-v0", budget=2.5)
