import pickle
import subprocess
import sys
from dataclasses import fields, replace

import numpy as np
import pytest
import yaml

import rcc
from rcc.policy.recipes import RECIPES, Recipe
from rcc.policy.training import TrainingProcedure
from rcc.tasks.environment import Environment
from rcc.values.declarations import read_declaration

CHANGES = {
    "n_envs": 4,
    "n_steps": 32,
    "batch_size": 64,
    "n_epochs": 2,
    "learning_rate": 1e-5,
    "gamma": 0.9,
    "gae_lambda": 1,
    "clip_range": 0.1,
    "clip_range_vf": 0.3,
    "normalize_advantage": False,
    "ent_coef": 0.01,
    "vf_coef": 1,
    "max_grad_norm": 2,
    "target_kl": 0.02,
    "net_arch": {"pi": [], "vf": [32, 8]},
    "log_std_init": -1,
    "norm_obs": False,
    "norm_reward": False,
    "clip_obs": 5,
    "clip_reward": 5,
    "centred": False,
    "checkpoints": 3,
    "checkpoint_gap": 5000,
    "activation_fn": "relu",
    "ortho_init": False,
    "use_sde": True,
}


def declared(recipe, steps=100_000):
    return TrainingProcedure.of(Environment("Walker-v0"), recipe, steps).declaration


def test_recipes_and_their_smaller_policies_keep_the_ids_of_the_first_release():
    assert tuple(RECIPES) == ("baseline", "tuned")
    assert declared("tuned").id == "t39e7d9db63"
    assert declared("baseline").id == "tec0690ff93"
    for widths, expected in {(): "t07ad6fc1f1", (16,): "t97db74fcf0", (64, 64): "t7f6c8fabf0"}.items():
        recipe = Recipe("tuned").with_policy_layers(widths)
        assert declared(recipe, 16_384).id == expected
        assert Recipe.from_declaration(declared(recipe)) == recipe


def test_a_setting_at_its_recipes_value_enters_no_id():
    same = Recipe("baseline", ent_coef=-0.0, log_std_init=0, n_envs=np.int64(16), net_arch=[64, 64], target_kl=None)
    assert (same, same.own_settings, same.own_text) == (Recipe("baseline"), {}, "")
    assert declared(same).id == "tec0690ff93"


def test_every_setting_enters_the_id_and_comes_back_from_each_form():
    recipes = [Recipe("tuned", **{name: value}) for name, value in CHANGES.items()]
    recipes += [Recipe("tuned"), Recipe("tuned", net_arch=[]), Recipe("tuned", sde_sample_freq=4, **CHANGES)]
    recipes += [Recipe("tuned", noise_memory=0.5), Recipe("tuned", patience=96)]
    changed = {name for recipe in recipes[-3:] for name in recipe.own_settings}
    assert changed == {field.name for field in fields(Recipe)} - {"name"}
    assert len({declared(recipe).id for recipe in recipes}) == len(set(recipes)) == len(recipes)
    for recipe in recipes:
        assert Recipe.from_declaration(read_declaration(declared(recipe).to_dict())) == recipe
        assert Recipe.of("tuned", recipe.own_text) == Recipe.of("tuned", recipe.own_settings) == recipe
        assert pickle.loads(pickle.dumps(recipe)) == eval(repr(recipe)) == recipe


@pytest.mark.parametrize(
    "ppo",
    [
        "learning_rate=3e-4,net_arch=128x128,norm_reward=false",
        " net_arch = [128, 128], learning_rate=0.0003, norm_reward=False,",
        "learning_rate=1,net_arch=(128,128)/128x128,norm_reward=false,learning_rate=3e-4",
        yaml.safe_load("{learning_rate: 3e-4, net_arch: [128, 128], norm_reward: no}"),
        {
            "learning_rate": 3e-4,
            "norm_reward": False,
            "policy_kwargs": {"net_arch": {"pi": [128] * 2, "vf": "128x128"}},
        },
    ],
)
def test_text_and_mappings_give_the_same_recipe(ppo):
    assert Recipe.of("tuned", ppo) == Recipe("tuned", learning_rate=3e-4, net_arch=(128, 128), norm_reward=False)


@pytest.mark.parametrize(
    ("ppo", "cause"),
    [
        ("ent_cof=0.1", "unknown PPO setting 'ent_cof'; did you mean ent_coef"),
        ("name=baseline", "unknown PPO setting"),
        ({3: 4}, "unknown PPO setting 3"),
        ("ent_coef", "has no value"),
        ("patience=50,use_sde=true", "use_sde needs Stable-Baselines3's own loops, which have no noise_memory or pat"),
        ("ent_coef=", "ent_coef is ''"),
        ("gamma=nan", "gamma is .*nan.*; give a finite number"),
        ("gamma=1.5", "gamma is 1.5; the limit is 1$"),
        ({"gamma": -1}, "gamma is -1; give a number of at least 0$"),
        ({"target_kl": 0}, "target_kl is 0; give a number of at least 1e-06$"),
        ({"gamma": True}, "gamma is True; give a finite number"),
        ({"gamma": 10**400}, "gamma is 10+; give a finite number"),
        ({"learning_rate": lambda left: left}, "a schedule"),
        ("n_envs=2.5", "whole number"),
        ("n_envs=100000", "the limit is 256"),
        ("n_envs=256,n_steps=2048", "the limit is 131,072"),
        ("net_arch=64x0", "at least 1"),
        ("net_arch=", "layers' widths"),
        ("net_arch=5000", "the limit is 1,024"),
        ({"net_arch": [8] * 9}, "the limit is 8"),
        ({"net_arch": {"pi": [8]}}, "both pi and vf"),
        ("norm_obs=maybe", "true or false"),
        ("activation_fn=gelu", "tanh, relu"),
        ("sde_sample_freq=4", "without use_sde"),
        (["gamma"], "names with values"),
    ],
)
def test_a_bad_setting_is_refused_in_one_line(ppo, cause):
    with pytest.raises(rcc.InputError, match=cause) as refusal:
        Recipe.of("tuned", ppo)
    assert "\n" not in str(refusal.value)


def test_a_declaration_with_settings_of_a_later_release_is_refused():
    declaration = declared("tuned")
    with pytest.raises(rcc.InputError, match="upgrade"):
        Recipe.from_declaration(replace(declaration, ppo={**declaration.ppo, "optimiser": "muon"}))


def test_a_recipe_needs_neither_torch_nor_numba_and_a_training_needs_no_torch():
    program = """
import sys, rcc
from rcc.policy.recipes import Recipe
recipe = Recipe("tuned", n_envs=2, n_steps=2)
assert not {"torch", "numba"} & set(sys.modules)
rcc.train(rcc.Body.from_text("343/303"), "Walker-v0", 1, recipe=recipe)
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
