"""Roots and quotients that spare the processor's divider, which all else would wait for. No bit changes.

With AVX-512, a value's last register is worked out by multiplying, while the divider takes any other. The result is
held between two sums, each rounded once. If they round alike, so does all between them. If not, which happens about
once in ten million times and for zero, infinity and NaN, the divider is asked after all. The bounds need a square
above 1e-290, which any difference of two positions has, unless it is zero.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from rcc.engine.simd.lanes import FEATURES, LANES, call, pick

_DOUBT = 2.0**-38
"""A last correction is good to 2**-39 of itself, and is added this much short and this much long."""


@intrinsic
def sqrt_with_hint(_: Any, square: Any) -> Any:
    """The root, and a hint that `over_root` needs."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        plain = partial(call, builder, "sqrt")
        if not _can_spare(args[0]):
            return context.make_tuple(builder, signature.return_type, [plain(*args)] * 2)
        last = _register(builder, args[0], -1)
        root, inverse = _estimates(builder, last)
        twice_the_rest = builder.fmul(_fused(builder, builder.fneg(root), root, last), inverse)
        root = _corrected(builder, root, twice_the_rest, 0.5, plain, args)
        hint = pick(builder, [lane % LANES for lane in range(root.type.count)], inverse)
        return context.make_tuple(builder, signature.return_type, [root, hint])

    return types.UniTuple(square, 2)(square), emit


@intrinsic
def over_root(_: Any, dividend: Any, root: Any, hint: Any) -> Any:
    """`dividend / root`"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not _can_spare(args[0]):
            return builder.fdiv(*args[:2])
        dividend, root, inverse = (_register(builder, arg, -1) for arg in args)
        quotient = builder.fmul(dividend, inverse)
        rest = builder.fmul(_fused(builder, builder.fneg(quotient), root, dividend), inverse)
        return _corrected(builder, quotient, rest, 1.0, builder.fdiv, args[:2])

    return root(root, root, root), emit


@intrinsic
def sixth(_: Any, value: Any) -> Any:
    """`value / 6.0`, to the bit, without waiting for the divider.

    A sixth is held in two parts, good to 2**-106 together, and a fused multiply-add rounds their sum once. The true
    quotient is a whole number of thirds of the last place, so it is never near enough to a tie for that to matter.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (dividend,) = args
        if "+fma" not in FEATURES:
            return builder.fdiv(dividend, _like(dividend, 6.0))
        small = builder.fmul(dividend, _like(dividend, 2.0**-54 / 6))
        return call(builder, "fma", dividend, _like(dividend, 1 / 6), small)

    return value(value), emit


def _estimates(builder: Any, square: Any) -> tuple[Any, Any]:
    """A root and its inverse to 2**-40, from the processor's 14 bits and three terms of a series."""
    inverse = call(builder, "x86.avx512.rsqrt14.pd.512", square, square, ir.IntType(8)(-1))
    root = builder.fmul(square, inverse)
    error = _fused(builder, builder.fneg(root), inverse, 1.0)
    growth = builder.fmul(error, _fused(builder, error, 0.375, 0.5))
    return _fused(builder, root, growth, root), _fused(builder, inverse, growth, inverse)


def _corrected(builder: Any, estimate: Any, rest: Any, share: float, plain: Callable[..., Any], args: Any) -> Any:
    """`plain(*args)`, whose last register is about `estimate + rest * share`."""
    lanes = args[0].type.count
    others = [plain(*(_register(builder, arg, at) for arg in args)) for at in range(lanes // LANES - 1)]
    short, long = (_fused(builder, rest, share * (1 + doubt), estimate) for doubt in (-_DOUBT, _DOUBT))
    differ, usual = builder.bitcast(builder.fcmp_unordered("!=", short, long), ir.IntType(LANES)), builder.block
    with builder.if_then(builder.icmp_unsigned("!=", differ, differ.type(0)), likely=False):
        exact, rare = plain(*(_register(builder, arg, -1) for arg in args)), builder.block
    last = builder.phi(short.type)
    last.add_incoming(short, usual)
    last.add_incoming(exact, rare)
    return pick(builder, list(range(lanes)), *others, last)


def _can_spare(value: Any) -> bool:
    return getattr(value.type, "count", 1) >= LANES and "+avx512f" in FEATURES


def _register(builder: Any, value: Any, number: int) -> Any:
    first = number * LANES % value.type.count
    return pick(builder, list(range(first, first + LANES)), value)


def _fused(builder: Any, first: Any, *others: Any) -> Any:
    return call(builder, "fma", first, *(_like(first, each) if isinstance(each, float) else each for each in others))


def _like(value: Any, number: float) -> Any:
    return ir.Constant(value.type, [number] * value.type.count)
