from rcc.values.colours import PALETTE, arm_colours


def test_eight_arms_get_eight_colours_in_any_order():
    arms = ["reward", "nsga2", *(f"mine-{number}" for number in range(6))]
    assert sorted(arm_colours(arms).values()) == sorted(PALETTE)
    assert arm_colours(arms) == arm_colours(reversed(arms))
    assert arm_colours(arms)["reward"] == arm_colours(["reward"])["reward"] == "#0072B2"


def test_adding_an_arm_changes_no_other():
    taken = {}
    for arm in [*(f"mine-{number}" for number in range(7)), "reward", "ninth"]:
        before, taken = taken, arm_colours([*taken, arm], taken)
        assert before.items() <= taken.items()
        assert len(set(taken.values())) == min(len(taken), 8)
