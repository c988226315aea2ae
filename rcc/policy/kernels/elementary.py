"""`tanh`, `exp` and `log` as fixed formulas. A library picks its own by processor, and they round differently."""

import math
from itertools import zip_longest
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from rcc.engine.compilation import inlined

_TANH_IS_ONE = np.float32(9)  # to float32's precision
_TANH_TERMS = 13
EXP_LIMIT = 80.0  # keeps the result within float32's range
_EXP_HALVINGS = 10
_EXP_SHRINK = 1 / 2**_EXP_HALVINGS
_EXP_SERIES = tuple(1 / math.factorial(power) for power in reversed(range(7)))
_ATANH_SERIES = tuple(1 / power for power in range(13, 0, -2))
_LOG_TWO = 0.6931471805599453
_ROOT_HALF = math.sqrt(0.5)


def _lambert_polynomials() -> tuple[tuple[np.float32, ...], tuple[np.float32, ...]]:
    """Lambert's continued fraction, multiplied out: tanh(x) = x P(x * x) / Q(x * x), highest power first."""
    upper, lower = [1], [2 * _TANH_TERMS - 1]
    for odd in range(2 * _TANH_TERMS - 3, 0, -2):
        upper, lower = lower, [odd * same + shifted for same, shifted in zip_longest(lower, [0, *upper], fillvalue=0)]
    numerator = tuple(np.float32(coefficient / lower[0]) for coefficient in reversed(upper))
    return numerator, tuple(np.float32(coefficient / lower[0]) for coefficient in reversed(lower))


_TANH_NUMERATOR, _TANH_DENOMINATOR = _lambert_polynomials()


@intrinsic
def _fma(_: Any, first: Any, second: Any, addend: Any) -> Any:
    """`first * second + addend`, rounded once."""
    if first == second == addend and isinstance(first, types.Float):
        return first(first, second, addend), lambda _, builder, __, args: builder.fma(*args)


@inlined
def _polynomial(coefficients: Any, x: Any) -> Any:
    """Horner's rule, for the seven coefficients that each formula here has. Written out, it vectorises."""
    c6, c5, c4, c3, c2, c1, c0 = coefficients
    return _fma(_fma(_fma(_fma(_fma(_fma(c6, x, c5), x, c4), x, c3), x, c2), x, c1), x, c0)


@inlined
def tanh(x: np.float32) -> np.float32:
    """Within 5e-7 of the true value."""
    x = _TANH_IS_ONE if x > _TANH_IS_ONE else x
    x = -_TANH_IS_ONE if x < -_TANH_IS_ONE else x
    return x * _polynomial(_TANH_NUMERATOR, x * x) / _polynomial(_TANH_DENOMINATOR, x * x)


@inlined
def exp(x: Any) -> float:
    """Taylor's series at a small fraction of x, squared back up. Good to 1e-8 of the value, up to the limit."""
    power = _polynomial(_EXP_SERIES, min(max(np.float64(x), -EXP_LIMIT), EXP_LIMIT) * _EXP_SHRINK)
    for _ in range(_EXP_HALVINGS):
        power *= power
    return power


@inlined
def log(x: float) -> float:
    """For x above 0, from log(m) = 2 atanh((m - 1) / (m + 1)) for a mantissa m near 1. Good to 1e-12."""
    mantissa, exponent = math.frexp(x)
    if mantissa < _ROOT_HALF:
        mantissa, exponent = 2 * mantissa, exponent - 1
    ratio = (mantissa - 1) / (mantissa + 1)
    return exponent * _LOG_TWO + 2 * ratio * _polynomial(_ATANH_SERIES, ratio * ratio)
