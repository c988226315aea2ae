"""Whole curves and weights, pinned. They hold on each Python, each NumPy and each processor that is promised."""

import dataclasses
import hashlib
import os
import subprocess
import sys

import numpy as np
import pytest

import rcc
from rcc import proof
from rcc.policy.kernels import adam
from rcc.policy.recipes import Recipe
from tests.support import ROOT

pytestmark = pytest.mark.skipif(bool(proof.unpromised_platform()), reason="the same bits are not promised here")

BODY = rcc.Body.from_text("33333/33333/30003")
PARENT = rcc.Body.from_text("0100/3343/3333/3030")
OWN = Recipe("tuned", n_envs=5, batch_size=100, net_arch=(100, 20), ent_coef=0.01, clip_range_vf=0.2, checkpoints=4)
CASES = {
    "tuned": ("Walker-v0", Recipe("tuned"), 16_384),
    "baseline": ("Carrier-v0", Recipe("baseline"), 6144),
    "chance": ("Catcher-v0", Recipe("tuned", n_envs=8, n_steps=256, checkpoints=2), 4096),
    "own": ("DownStepper-v0", OWN, 3200),
    "heir": ("Carrier-v0", Recipe("tuned", checkpoints=2), 1024),
    "es": ("Walker-v0", None, 9000),
}
PINNED = {
    "heir": ("6963c40a80e5c6b5", [-0.07538431388353617, -0.0717329706889746]),
    "es": ("3a0ae5e6110e164c", [0.4907080541134178]),
    "chance": ("e36dd715bcf49caf", [-5.029084603820072, -5.22007084837855]),
    "tuned": (
        "de7831f811333589",
        [
            0.008228514591283154,
            0.01165902761376697,
            0.030765235322589735,
            0.0689230257741697,
            0.5810354730778169,
            1.1478160257248755,
            1.8504379760394254,
            2.1788197454655673,
            2.5039529715632,
            3.275296087718016,
            3.798654625230943,
            4.26488850721698,
            4.889169156120955,
            5.142842383286899,
            5.45161004558882,
            5.427869884296726,
        ],
    ),
    "baseline": ("9cd5b3eb7da41b83", [-0.34482143018879763, -0.34482143018879763, -0.34482143018879763]),
    "own": ("6a1d8bb4f555c12d", [0.014716758176353262, 0.012239290907424538, 0.04973637682696491, 0.06105233410188732]),
}
NUMPY_FEATURES = np.show_config(mode="dicts")["SIMD Extensions"].get("found", [])
OLDER_PROCESSOR = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2",
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENBLAS_NUM_THREADS": "2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "MKL_CBWR": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": ",".join(name for name in NUMPY_FEATURES if "512" in name or name == "X86_V4"),
}
ON_AN_OLDER_PROCESSOR = """
from rcc.policy.kernels import product
from rcc.proof import prove
from tests.policy.test_same_bits import PINNED, trained
assert product._WIDE_COLUMNS == 16
assert trained("tuned") == PINNED["tuned"]
assert trained("chance") == PINNED["chance"]
assert trained("own") == PINNED["own"]
assert trained("heir") == PINNED["heir"]
assert trained("es") == PINNED["es"]
assert prove().agrees
"""


def trained(case):
    """A hash of the best checkpoint's arrays, and the curve's rewards."""
    task, recipe, steps = CASES[case]
    start = rcc.train(PARENT, task, steps, recipe=recipe) if case == "heir" else None
    training = rcc.train(BODY, task, steps, seed=1, recipe=recipe, start=start, trainer=None if recipe else case)
    arrays = sorted(training.policy.arrays.items())
    # The heir's pin holds the returns' variance, which release 2 did not keep.
    content = b"".join(values.tobytes() for name, values in arrays if name != "return_variance" or start)
    return hashlib.sha256(content).hexdigest()[:16], [reward for _, reward in training.curve]


@pytest.mark.parametrize("case", CASES)
def test_a_training_gives_its_pinned_weights_and_curve(case):
    assert trained(case) == PINNED[case]


def test_an_older_processor_gives_the_same_bits(tmp_path):
    variables = os.environ | OLDER_PROCESSOR | {"NUMBA_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", ON_AN_OLDER_PROCESSOR], check=True, cwd=ROOT, env=variables)


def test_this_machine_proves_itself_and_names_its_libraries():
    found = proof.prove()
    assert (found.agrees, found.is_promised, found.platform) == (True, True, "Linux x86_64")
    assert found.versions["numpy"] == np.__version__
    assert f"numpy {np.__version__}" in str(found)
    assert "differs in its training" in str(dataclasses.replace(found, differences=("training",)))


def test_a_last_bit_in_the_learner_fails_the_proof(monkeypatch):
    norm = adam._norm
    monkeypatch.setattr(adam, "_norm", lambda *arguments: norm(*arguments) * (1 + 2**-23))
    assert proof.prove.__wrapped__().differences == ("training",)


def test_a_last_bit_in_the_c_librarys_sine_fails_the_proof(monkeypatch):
    sin = proof.math.sin
    monkeypatch.setattr(proof.math, "sin", lambda angle: np.nextafter(sin(angle), 2))
    assert "rollout" in proof.prove.__wrapped__().differences


@pytest.mark.parametrize(
    ("function", "value", "name"),
    [
        ("platform.machine", "aarch64", "Linux aarch64"),
        ("platform.libc_ver", ("", ""), "Linux x86_64 without glibc"),
        ("llvmlite.binding.get_host_cpu_features", {"avx2": True, "fma": False}, "Linux x86_64 without AVX2 and FMA"),
    ],
)
def test_a_platform_with_no_promise_is_named(function, value, name, monkeypatch):
    monkeypatch.setattr(function, lambda: value)
    assert proof.unpromised_platform() == name
