import base64
import io
import json
import pickletools
import random
import subprocess
import sys
import zipfile

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import rcc
from rcc.policy.recipes import Recipe

BODY = rcc.Body.from_text("343/303")
OWN = {"net_arch": "24/8x8", "activation_fn": "relu", "use_sde": True, "norm_obs": False, "clip_range_vf": 0.1}
WITHOUT_RCC = """
import sys
sys.modules["rcc"] = None
import gymnasium, numpy
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

for folder in sys.argv[1:]:
    model, env = PPO.load(f"{folder}/ppo.zip"), gymnasium.Env()
    env.observation_space, env.action_space = model.observation_space, model.action_space
    normaliser = VecNormalize.load(f"{folder}/vecnormalize.pkl", DummyVecEnv([lambda: env]))
    observations = normaliser.normalize_obs(numpy.load(f"{folder}/observations.npy"))
    numpy.save(f"{folder}/actions.npy", model.predict(observations, deterministic=True)[0])
    assert model.lr_schedule(1) == 1e-3 and model.clip_range(1) == 0.2
"""


@pytest.fixture(scope="module")
def trainings():
    recipes = {"plain": Recipe("tuned", clip_obs=2), "own": Recipe("tuned", **OWN)}
    return {name: rcc.train(BODY, "Walker-v0", 2048, recipe=recipe) for name, recipe in recipes.items()}


def test_sb3_opens_the_export_without_rcc_and_acts_alike(trainings, tmp_path):
    for name, training in trainings.items():
        (tmp_path / name).mkdir()
        for file, content in training.exported().items():
            (tmp_path / name / file).write_bytes(content)
        np.save(tmp_path / name / "observations.npy", training.rollout().observations)
    subprocess.run([sys.executable, "-c", WITHOUT_RCC, *trainings], check=True, cwd=tmp_path)
    for name, training in trainings.items():
        expected = training.policy.act(np.load(tmp_path / name / "observations.npy"))
        assert_allclose(np.load(tmp_path / name / "actions.npy"), expected, atol=1e-5)


@pytest.mark.parametrize("name", ["plain", "own"])
def test_the_export_names_nothing_private_to_one_numpy_or_one_python(name, trainings):
    files = trainings[name].exported()
    data = json.loads(zipfile.ZipFile(io.BytesIO(files["ppo.zip"])).read("data"))
    held = [value[":serialized:"] for value in data.values() if isinstance(value, dict) and ":serialized:" in value]
    pickles = [files["vecnormalize.pkl"], *map(base64.b64decode, held)]
    words = {word for content in pickles for _, word, _ in pickletools.genops(content) if isinstance(word, str)}
    assert {"numpy", "gymnasium.spaces.box"} <= words
    assert not [word for word in words if word.startswith(("numpy.", "cloudpickle", "rcc"))]


def test_exporting_touches_no_global_generator(trainings):
    before = random.getstate(), np.random.get_state(), torch.get_rng_state()
    trainings["plain"].exported()
    assert random.getstate() == before[0]
    np.testing.assert_equal(np.random.get_state(), before[1])
    assert torch.equal(torch.get_rng_state(), before[2])
