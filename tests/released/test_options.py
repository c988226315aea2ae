"""Every option of a release's commands, and every parameter of its entry points, is still taken."""

import yaml

from tests.released import internals
from tests.released.cases import each_case
from tests.support import ROOT


@each_case("options", "release-2/options")
def test_a_command_takes_its_options(given, gave):
    command, *arguments = given.split()
    for option in gave:
        internals.parse(command, [*arguments, option])


@each_case("entry-points", "release-2/entry-points")
def test_an_entry_point_keeps_its_parameters_and_their_defaults(given, gave):
    parameters = yaml.safe_load((ROOT / "MLproject").read_text())["entry_points"][given]["parameters"]
    defaults = {name: parameter.get("default") for name, parameter in parameters.items()}
    assert set(gave) <= set(defaults)
    # An empty value stands for the command's own default, and one with none must be given.
    changed = [name for name in gave if gave[name] != "" and defaults[name] not in (gave[name], "")]
    assert changed == []
    assert [name for name, default in defaults.items() if default is None and gave.get(name, "") is not None] == []
