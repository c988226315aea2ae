import json

import numpy as np
import pytest

import rcc
from rcc.search.variation import random_body
from rcc.tasks import stock
from rcc.tasks.environment import Environment
from rcc.tasks.world import World, drawn
from tests.support import needs_evogym, needs_same_bits
from tests.tasks.all_tasks import assert_same, on_stock
from tests.tasks.scenarios import noise, wave
from tests.tasks.worlds import RUGGED, document, random_objects, save

BODY = rcc.Body.from_text("3443/3003")
ACTIONS = wave(1.2, -2, 2, 40)(BODY)


def stock_objects(path):
    """As EvoGym itself reads the file."""
    stock.stock_tasks()
    from evogym import WorldObject
    from evogym.utils import Pair

    content, objects = json.loads(path.read_text()), []
    for name, part in content["objects"].items():
        objects.append(WorldObject())
        objects[-1].load_from_parsed_json(name, part, Pair(content["grid_width"], content["grid_height"]))
    return objects


def compare_on_a_random_world(path, seed, steps):
    rng = np.random.default_rng(seed)
    task = rcc.Task.from_world(save(path, random_objects(rng)), start=(2, 4), like="Traverser-v0")
    body = random_body(rng, (4, 5))
    actions = wave(*rng.uniform(0.5, 2, 3), steps)(body)
    theirs = on_stock("Traverser-v0", stock_objects(path), (2, 4), body, actions, terrain_list=list(task.world.names))
    assert_same(rcc.simulate(body, task, actions), theirs)


@needs_evogym
@needs_same_bits
@pytest.mark.parametrize("seed", range(8))
def test_random_worlds_match_stock(tmp_path, seed):
    compare_on_a_random_world(tmp_path / "world.json", seed, 80)


@needs_evogym
@needs_same_bits
def test_a_long_terrain_matches_stock_at_its_far_end(tmp_path):
    path = save(tmp_path / "long.json", [drawn("ground", "1190.F 1200F")])
    task, actions = rcc.Task.from_world(path, start=(1186, 1), like="Hurdler-v0"), noise(10)(BODY)
    assert_same(
        rcc.simulate(BODY, task, actions), on_stock("Hurdler-v0", stock_objects(path), (1186, 1), BODY, actions)
    )


@needs_evogym
@needs_same_bits
def test_hundreds_of_contacts_between_two_objects_are_summed_in_stocks_order(tmp_path):
    path = save(tmp_path / "mat.json", [drawn("ground", "90F"), drawn("mat", "80S", 0, 1)])
    task, actions = rcc.Task.from_world(path, start=(1, 2)), noise(10)(BODY)
    assert_same(rcc.simulate(BODY, task, actions), on_stock("Walker-v0", stock_objects(path), (1, 2), BODY, actions))


def test_a_copy_of_a_built_in_world_gives_that_tasks_episode(tmp_path):
    path = save(tmp_path / "copy.json", [drawn("ground", "100F"), drawn("package", "3S*2", 3, 6)])
    task = rcc.Task.from_world(path, like="Carrier-v0")
    assert_same(rcc.simulate(BODY, task, ACTIONS), rcc.simulate(BODY, "Carrier-v0", ACTIONS))
    assert (task.name, task.start, task.horizon) == ("copy", (1, 1), 500)


@pytest.mark.parametrize("like", rcc.list_tasks())
def test_every_task_lends_itself_and_comes_back_from_a_store(tmp_path, like):
    objects = [drawn("ground", "30F"), drawn("package", "2S", 8, 1), drawn("beam", "3R", 12, 1)]
    path = save(tmp_path / "mine.json", objects)
    environment = Environment(rcc.Task.from_world(path, start=(2, 1), horizon=5, like=like))
    path.unlink()
    restored = Environment.from_declaration(environment.declaration, environment.files())
    assert (restored, restored.user_code) == (environment, ())
    assert_same(*(rcc.simulate(BODY, each.definition, ACTIONS) for each in (environment, restored)))


def test_the_id_follows_the_content_and_not_the_file(tmp_path):
    def code(objects=RUGGED, **settings):
        task = rcc.Task.from_world(save(tmp_path / "rugged.json", objects), **settings)
        return Environment(task).declaration.task_code

    usual = code()
    (tmp_path / "wide.json").write_text(json.dumps(document(RUGGED[::-1], width=90), indent=2))
    resaved = rcc.Task.from_world(tmp_path / "wide.json", name="rugged", finish=29.0)
    assert Environment(resaved).declaration.task_code == usual
    changed = [
        code((drawn("ground", "9.F4.F 30F"), *RUGGED[1:])),
        code((RUGGED[0], drawn("crate", "RS*2", 6, 1), RUGGED[2])),
        code((RUGGED[0], drawn("crate", "SR*2", 6, 1, cuts=[(0, 1)]), RUGGED[2])),
        code((RUGGED[0], RUGGED[1].moved(1, 0), RUGGED[2])),
        code(start=(2, 1)),
        code(finish=20),
        code(name="other"),
        code(like="Jumper-v0", start=(1, 1)),
    ]
    assert len({usual, *changed}) == 9
    # Stores hold this id, so it must be the same in every process and release.
    assert code(finish=99) == "w247d9777ef"


def test_a_task_file_names_its_world_from_its_own_folder(tmp_path):
    save(tmp_path / "rugged.json")
    (tmp_path / "push.yaml").write_text(
        "world: rugged.json\nstart: [1, 2]\nhorizon: 30\nlike: Pusher-v0\nload: crate\n"
    )
    same = rcc.Task.from_world(tmp_path / "rugged.json", (1, 2), 30, "Pusher-v0", load="crate", name="push")
    assert Environment(tmp_path / "push.yaml") == Environment(str(tmp_path / "push.yaml")) == Environment(same)
    assert rcc.measure(BODY, tmp_path / "push.yaml", budget=2, restarts=1).restarts[0].trials[0].steps == 30


def test_a_drawing_survives_the_round_trip():
    world = World.of(*random_objects(np.random.default_rng(0)))
    assert World.from_content(json.loads(json.dumps(world.content()))) == world


def _edited(change):
    content = document(RUGGED)
    change(content["objects"]["crate"])
    return json.dumps(content)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid JSON"),
        ("[]", "malformed"),
        ("{}", "no entry 'objects'"),
        (_edited(lambda part: part.update(types=[3] * 4)), "'crate': it is a robot"),
        (_edited(lambda part: part.update(types=[7] * 4)), "unknown voxel 7"),
        (_edited(lambda part: part["types"].pop()), "do not match"),
        (_edited(lambda part: part["neighbors"]["36"].append(5)), "neighbour 5"),
        (_edited(lambda part: [found.clear() for found in part["neighbors"].values()]), "disconnected"),
        (json.dumps(document([RUGGED[0], RUGGED[1].moved(0, -1)])), "overlaps 'ground'"),
        (json.dumps(document([drawn("far", "F", 2000, 0)])), "the limit is 2,000 wide"),
        (json.dumps(document([drawn("mud", "1001S")])), "1,001 soft and rigid voxels; the limit is 1,000"),
        (json.dumps(document([drawn("rock", "1001F*10")])), "the limit is 10,000"),
    ],
    ids=range(12),
)
def test_a_bad_world_names_its_file_and_its_fault(tmp_path, text, cause):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(rcc.InputError, match=f"bad.json: .*{cause}"):
        rcc.Task.from_world(tmp_path / "bad.json")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"start": (9, 1)}, "starts inside 'ground' of rugged"),
        ({"start": (4, 1)}, "overlap 'crate' of rugged; use at most 2 columns"),
        ({"start": (1.5, 1)}, "whole number"),
        ({"start": 3}, "give a column and a height"),
        ({"horizon": 10**6}, "the limit is 10,000"),
        ({"like": "Carier-v0"}, "did you mean Carrier-v0"),
        ({"like": "Carrier-v0"}, "no object 'package'.*crate, ground, ledge"),
        ({"finnish": 3}, "did you mean finish"),
        ({"finish": "far"}, "finite number"),
        ({"terrain": ["lava"]}, "chosen from crate"),
        ({"name": "Walker-v0"}, "another `name`"),
        ({"name": "a/b"}, "letters, digits"),
    ],
)
def test_a_bad_setting_names_its_cause(tmp_path, settings, cause):
    with pytest.raises(rcc.InputError, match=cause):
        rcc.simulate(BODY, rcc.Task.from_world(save(tmp_path / "rugged.json"), **settings), ACTIONS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("world: [", "not valid YAML"),
        ("horizon: 3", "names its world"),
        ("world: gone.json", "gone.json: No such file"),
        ("world: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("world: rugged.json\nclass: json:loads", "not a subclass"),
        ("world: rugged.json\nself: 1\ncls: 2", "unknown setting '(self|cls)'"),
    ],
)
def test_a_bad_task_file_names_its_cause(tmp_path, text, cause):
    save(tmp_path / "rugged.json")
    (tmp_path / "task.yaml").write_text(text)
    with pytest.raises(rcc.InputError, match=f"task.yaml: .*{cause}"):
        Environment(tmp_path / "task.yaml")
