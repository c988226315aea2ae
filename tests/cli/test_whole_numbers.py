"""6e5 is a whole number wherever one is given."""

import pytest

import rcc


def test_every_integer_option_takes_an_exponent():
    declared = [getattr(method, "options", {}).values() for method in vars(rcc.Experiment).values()]
    options = [option for each in declared for option in each if option.kind is int]
    usual = [option.default or 2 for option in options]
    found = [option.checked(f"{value}0e-1") for option, value in zip(options, usual, strict=True)]
    assert (found, set(map(type, found))) == (usual, {int})


def test_the_command_line_takes_one(project):
    (project.folder / "body.txt").write_text("3 3")
    measured = project.json("measure", "body.txt", "--budget", "2e0", "--restarts", 1, "--workers", 1)
    assert measured["measurements"][0]["declaration"]["budget"] == 2
    assert "budget is '6e-1'; give a whole number" in project.refusal("measure", "body.txt", "--budget", "6e-1")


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
