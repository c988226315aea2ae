"""The contents of a file that a user's code reads are part of its id."""

import json
from pathlib import Path

import numpy as np
import pytest

import rcc
from rcc.competence.custom import code_id, resolve_family
from rcc.lab.searching.plan import Plan
from rcc.tasks.environment import Environment
from tests.support import needs_evogym
from tests.tasks.test_own_code import STOCK, write  # noqa: F401
from tests.tasks.worlds import RUGGED, document

pytestmark = pytest.mark.usefixtures("write")

BODY = rcc.Body([[3, 3]])
STILL = np.ones((5, 2))
HEAD = "import functools, json, os\nfrom pathlib import Path\nimport numpy as np, pandas as pd, rcc\n"
TASK = """{above}
class Paid(rcc.Task):
    horizon = 5
    {inside}
    def reward(self, before, now, actions):
        return np.full(len(now), float({pay}))
"""
COMPUTED = "np.loadtxt('data/pay.%s' % self.kind)"
# (above the class, inside it, the expression)
ROUTES = {
    "at import": ("PAY = np.loadtxt('data/pay.txt')", "", "PAY"),
    "when built": ("", "def __init__(self): self.pay = float(open('data/pay.txt').read())", "self.pay"),
    "at each step": ("", "", "np.loadtxt('data/pay.txt')"),
    "by pandas": ("", "", "pd.read_csv('data/pay.txt', header=None).iloc[0, 0]"),
    "beside the module": ("HERE = Path(__file__).parent", "", "(HERE / 'data' / 'pay.txt').read_text()"),
    "formatted": ("HERE = os.path.dirname(__file__)", "", "json.load(open(f'{HERE}/data/pay.txt'))"),
    "attribute": ("", "file = Path('data/pay.txt')", "self.file.read_text()"),
    "default": ("def pay(file='data/pay.txt'): return np.loadtxt(file)", "", "pay()"),
    "cached": ("@functools.cache\ndef pay(): return np.loadtxt('data/pay.txt')", "", "pay()"),
    "held open": ("FILE = open('data/pay.txt')", "", "FILE.seek(0) or FILE.read()"),
    "listed": ("", "kind, data_files = 'txt', ['data/pay.txt']", COMPUTED),
}


def set_pay(value):
    Path("data").mkdir(exist_ok=True)
    Path("data/pay.txt").write_text(str(value))


def paid():
    return Environment("own_task:Paid").declaration.task_code, rcc.simulate(BODY, "own_task:Paid", STILL).total_reward


def task_text(above="", inside="", pay="1"):
    return HEAD + TASK.format(above=above, inside=inside, pay=pay)


@pytest.mark.parametrize("route", ROUTES)
def test_a_tasks_id_follows_its_file(write, route):  # noqa: F811
    found = []
    for pay in (1, 2, 1):
        set_pay(pay)
        write(task_text(*ROUTES[route]))
        found.append(paid())
    assert [reward for _, reward in found] == [5, 10, 5]
    assert found[0][0] == found[2][0] != found[1][0]


@pytest.mark.parametrize("route", ["at each step", "cached"])
def test_a_file_may_change_while_a_program_runs(write, route):  # noqa: F811
    write(task_text(*ROUTES[route]))
    set_pay(1)
    first = paid()
    set_pay(2)
    second = paid()
    assert (first[1], second[1]) == (5, 10)
    assert first[0] != second[0]


def test_a_file_that_changes_after_the_id_was_taken_stops_the_work(write):  # noqa: F811
    write(task_text(*ROUTES["at each step"]))
    set_pay(1)
    batch = Environment("own_task:Paid").open(BODY, 1)
    set_pay(2)
    with pytest.raises(rcc.InputError, match=r"pay\.txt changed while task Paid was in use"):
        batch.step(np.zeros(1, np.int64), STILL[:1])


def test_a_file_with_a_computed_name_must_be_listed_and_fails_no_design(write, project):  # noqa: F811
    set_pay(1)
    write(task_text(inside="kind = 'txt'", pay=COMPUTED.replace("data/", f"{Path.cwd()}/data/")))
    search = ("--population", 2, "--generations", 0, "--ppo-steps", 0, "--budget", 1, "--workers", 1)
    outcome = project.attempt("codesign", "--task", "own_task:Paid", *search)
    assert outcome.code == 2
    assert "add `data_files = [" in outcome.err
    assert not project.runs("design")


def test_the_store_gives_the_score_of_the_file_as_it_is(write, project):  # noqa: F811
    write(task_text(*ROUTES["beside the module"]))
    (project.folder / "body.txt").write_text("3 3\n")
    for pay in (1, 2):
        set_pay(pay)
        options = ("--task", "own_task:Paid", "--budget", 1, "--restarts", 1, "--workers", 1)
        assert f" {5 * pay}.000 " in project.run("measure", "body.txt", *options).out


@pytest.mark.parametrize("pay", ["len('log.txt')", "open('log.txt', 'a').write('x')"])
def test_a_file_that_is_not_read_is_no_part_of_an_id(write, pay):  # noqa: F811
    write(task_text(pay=pay))
    first = paid()
    Path("log.txt").write_text("more")
    assert paid() == first


def test_a_familys_id_follows_a_file_that_no_probe_shows(write):  # noqa: F811
    write(
        f"{HEAD}class Late(rcc.Family):\n    bounds = {{'f': (0, 1)}}\n    def actions(self, params, x, y, t):\n"
        "        return 1 + 0 * t + (np.loadtxt('data/pay.txt') if len(x) > 9 else 0)\n"
    )
    ids = []
    for pay in (0.1, 0.2, 0.1):
        set_pay(pay)
        ids.append(code_id(resolve_family("own_task:Late"), 50))
    assert ids[0] == ids[2] != ids[1]


def test_a_searchs_id_follows_a_file_that_its_searcher_reads_later(write):  # noqa: F811
    write(
        f"{HEAD}class Guided(rcc.Searcher):\n    def ask(self): return [self.random_body()]\n"
        "    def tell(self, designs): self.mutation_rate = np.loadtxt('data/pay.txt')\n"
    )
    ids = []
    for pay in (0.1, 0.2, 0.1):
        set_pay(pay)
        ids.append(Plan({"algorithm": "own_task:Guided", "ppo_steps": 0}).identity().id)
    assert ids[0] == ids[2] != ids[1]


@needs_evogym
def test_a_registered_environments_id_follows_its_data_and_not_how_its_world_is_saved(write):  # noqa: F811
    def code(pay):
        set_pay(pay)
        write(STOCK.replace("+ gust", "+ np.loadtxt('data/pay.txt')"))
        return Environment("own_task:Mine-v0").declaration.task_code

    first = code(1)
    Path("rugged.json").write_text(json.dumps(document(RUGGED), indent=2))
    assert first == code(1) != code(2)
    dearer = rcc.simulate(BODY, "Mine-v0", STILL).total_reward
    set_pay(1)
    assert dearer - rcc.simulate(BODY, "Mine-v0", STILL).total_reward == pytest.approx(5)
