"""What stock cannot be asked about. Under its own name, the package leaves `import evogym` and the ids alone."""

import copy
import importlib
import json
import pkgutil
import tracemalloc

import numpy as np
import pytest

import rcc.evogym.package
from rcc.envs.single import TaskEnv
from rcc.evogym.package import EvoSim, EvoViewer, EvoWorld, envs
from rcc.tasks import drawing

BODY = np.array([[3, 3], [2, 4]])


def simulation(x=2, y=1):
    world = EvoWorld()
    world.add_from_array("robot", BODY, x, y)
    world.add_from_array("ground", np.array([[5]]), 0, 0)
    return EvoSim(world)


def box_of(image, kind):
    rows, columns = np.nonzero((image == drawing.voxel_colour(kind)).all(axis=2))
    return columns.min(), rows.min(), columns.max(), rows.max()


def test_an_image_shows_the_view_upright_at_its_resolution():
    viewer = EvoViewer(simulation(), pos=(3, 2), view_size=(8, 4), resolution=(160, 40))
    image = viewer.render("img")
    assert (image.shape, image.dtype) == ((40, 160, 3), np.uint8)
    assert (box_of(image, 3), box_of(image, 2)) == ((61, 11, 99, 19), (61, 21, 79, 29))
    viewer.set_resolution((30, 20))
    assert viewer.render("rgb_array").shape == (20, 30, 3)


def test_each_part_of_an_image_can_be_hidden():
    viewer = EvoViewer(simulation(), pos=(3, 3), view_size=(4, 4), resolution=(80, 80))
    parts = {"background": drawing.SKY, "grid": drawing.GROUND, "edges": drawing.SEAM, "voxels": (191, 191, 191)}
    for hidden in parts:
        colours = set(map(tuple, viewer.render("img", **{f"hide_{hidden}": True}).reshape(-1, 3).tolist()))
        assert [part for part, colour in parts.items() if colour not in colours] == [hidden]


def test_the_camera_keeps_a_falling_robot_in_view_unless_it_is_locked():
    sim = simulation(60, 90)
    viewer = EvoViewer(sim, resolution=(60, 30))
    viewer.track_objects("robot")
    viewer.render("img")
    assert (viewer.pos, viewer.view_size) == (pytest.approx((61, 91)), pytest.approx((19.2, 9.6)))
    for _ in range(12):
        for _ in range(10):
            sim.step()
        assert (viewer.render("img") == drawing.voxel_colour(2)).all(axis=2).any()
    assert viewer.pos[1] < 30
    viewer = EvoViewer(sim, resolution=(60, 30))
    viewer.track_objects("robot")
    viewer.set_tracking_settings(lock_y=0, lock_width=10)
    viewer.render("img")
    assert (viewer.pos, viewer.view_size) == (pytest.approx((61, 0)), pytest.approx((10, 5)))


def test_the_history_takes_no_more_memory_than_stocks():
    sim, steps = simulation(), 1000
    sim.step()
    tracemalloc.start()
    for _ in range(steps):
        sim.step()
    used = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    # Stock keeps a position and a velocity for every point, before any overhead.
    assert used < steps * 2 * sim.pos_at_time(0).nbytes


def test_a_copy_of_an_environment_goes_on_alike_and_apart():
    env = envs.StepsUp(BODY)
    env.sim.translate_object(0.013, -0.01, "ground")
    env.step(np.full(3, 1.4))
    twin = copy.deepcopy(env)
    np.testing.assert_array_equal(env.step(np.ones(3))[0], twin.step(np.ones(3))[0])
    assert env.get_time() == twin.get_time() == 2


def test_no_module_of_the_package_trips_a_tool_that_probes_it_for_a_name():
    names = [each.name for each in pkgutil.walk_packages(rcc.evogym.package.__path__, "rcc.evogym.package.")]
    assert "rcc.evogym.package.simulator_cpp" in names
    assert not any(hasattr(importlib.import_module(name), "py_func") for name in names)


def test_what_is_not_covered_is_refused_by_name():
    with pytest.raises(ImportError, match=r"no C\+\+ class Viewer"):
        from rcc.evogym.package.simulator_cpp import Viewer  # noqa: F401
    with pytest.raises(AttributeError, match=r"no `sim`; drop rcc/ from the id"):
        _ = TaskEnv("Walker-v0", BODY).sim
    with pytest.raises(ValueError, match="not one connected piece"):
        envs.WalkingFlat(np.array([[3, 0, 3]]))


@pytest.mark.parametrize(
    ("content", "kind", "cause"),
    [
        (b"{", json.JSONDecodeError, "is not JSON"),
        (b'"\xe9"', UnicodeDecodeError, "is not UTF-8"),
        (b'{"grid_width": 1}', KeyError, "lacks the key 'grid_height'"),
        (b'{"grid_width": 1.0, "grid_height": 1}', TypeError, "holds a value .*'grid_width': 1.0.* must be ints"),
    ],
)
def test_a_faulty_world_file_is_named_with_its_fault(tmp_path, content, kind, cause):
    (tmp_path / "world.json").write_bytes(content)
    with pytest.raises(kind, match=f"world.json {cause}"):
        EvoWorld.from_json(tmp_path / "world.json")


def test_untouched_objects_are_recorded_only_when_a_world_is_run_again():
    world = EvoWorld()
    world.add_from_array("robot", BODY, 1, 0)
    world.add_from_array("far", np.array([[1, 2]]), 41, 0)
    sim = EvoSim(world)
    lengths = []
    for _ in range(2):
        sim.reset()
        sim.step(), sim.step()
        lengths.append(sim._simulation._tape.memory.fields["length"][0])
    assert lengths[0] == 0 and lengths[1] >= 2
