"""Each piece of the portable arithmetic against an independent statement of it."""

import math
from fractions import Fraction

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from rcc.policy.kernels import elementary, layers
from rcc.policy.kernels.arrays import aligned_zeros
from rcc.policy.kernels.chance import Chance


def fused_chain(start, factors, others):
    """Exact arithmetic, rounded once after each term."""
    total = start
    for factor, other in zip(factors, others, strict=True):
        total = np.float32(float(Fraction(float(factor)) * Fraction(float(other)) + Fraction(float(total))))
    return total


def test_each_entry_of_a_product_is_one_chain_of_fused_multiply_adds():
    rng = np.random.default_rng(0)
    rows, terms, columns = 11, 7, 80  # every shape of tile, and rows left over
    first, second = rng.standard_normal((rows, terms), np.float32), rng.standard_normal((terms, columns), np.float32)
    start, out = rng.standard_normal(columns, np.float32), aligned_zeros(rows + 1, columns)
    layers._forward(first, rows, second, start, False, out)
    expected = [[fused_chain(start[j], row, second[:, j]) for j in range(columns)] for row in first]
    assert np.array_equal(out[:rows], expected)
    assert not out[rows].any()


@numba.njit
def elementary_functions(xs, positives):
    out = np.empty((3, len(xs)))
    for i in range(len(xs)):
        out[0, i] = elementary.tanh(np.float32(xs[i]))
        out[1, i] = elementary.exp(xs[i])
        out[2, i] = elementary.log(positives[i])
    return out


def test_the_elementary_functions_are_as_accurate_as_they_say():
    xs = np.concatenate([np.linspace(-80, 80, 20_001), np.linspace(-10, 10, 200_001)])
    positives = np.geomspace(1e-300, 10, len(xs))
    tanh, exp, log = elementary_functions(xs, positives)
    assert_allclose(tanh, np.tanh(xs), rtol=0, atol=5e-7)
    assert_allclose(exp, np.exp(xs), rtol=1e-8)
    assert_allclose(log, np.log(positives), rtol=0, atol=1e-12)


def test_normal_draws_are_normal_and_independent():
    draws = Chance(0).normal(200_001).astype(float)
    assert stats.kstest(draws, "norm").pvalue > 0.01
    for series in (draws, draws**2):
        assert abs(np.corrcoef(series[1:], series[:-1])[0, 1]) < 4 / math.sqrt(len(draws))


def test_every_order_is_as_likely_as_any_other():
    chance = Chance(0)
    orders, counts = np.unique([chance.permutation(4) for _ in range(4800)], axis=0, return_counts=True)
    assert len(orders) == 24
    assert stats.chisquare(counts).pvalue > 0.01


@pytest.mark.parametrize("shape", [(64, 64), (5, 30), (30, 5), (1, 1)])
def test_an_orthogonal_matrix_is_the_q_of_its_normal_draws(shape):
    q, r = np.linalg.qr(Chance(3).normal(min(shape), max(shape)).astype(float).T)
    expected = q * np.sign(np.diag(r))
    assert_allclose(Chance(3).orthogonal(*shape), expected.T if shape[0] <= shape[1] else expected, atol=1e-9)
