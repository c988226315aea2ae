"""Roots and quotients that spare the processor's divider, which all else would wait for. No bit changes.

With AVX-512, a value's last register is worked out by multiplying, while the divider takes any other. The result is
held between two sums, each rounded once. If they round alike, so does all between them. If not, which happens about
once in ten million times and for zero, infinity and NaN, the divider is asked after all.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from rcc.engine.lanes import LANES, call, pick

_DOUBT = 2.0**-38
"""A last correction is good to 2**-39 of itself, and is added this much short and this much long."""


@intrinsic
def sqrt(_: Any, square: Any) -> Any:
    def bounds(builder: Any, square: Any) -> list[Any]:
        root, inverse = _estimates(builder, square)
        missing = _fused(builder, builder.fneg(root), root, square)
        return _both_ways(builder, root, builder.fmul(missing, inverse), 0.5)

    return square(square), partial(_emit, lambda builder, square: call(builder, "sqrt", square), bounds)


@intrinsic
def over_root(_: Any, dividend: Any, root: Any, square: Any) -> Any:
    """`dividend / root`, where `root` is `sqrt(square)`, whose estimates it shares."""

    def bounds(builder: Any, dividend: Any, root: Any, square: Any) -> list[Any]:
        inverse = _estimates(builder, square)[1]
        quotient = builder.fmul(dividend, inverse)
        missing = _fused(builder, builder.fneg(quotient), root, dividend)
        return _both_ways(builder, quotient, builder.fmul(missing, inverse), 1.0)

    return root(root, root, root), partial(
        _emit, lambda builder, dividend, root, _: builder.fdiv(dividend, root), bounds
    )


@intrinsic
def sixth(_: Any, value: Any) -> Any:
    """`value / 6.0`, to the bit, without waiting for the divider.

    A sixth is held in two parts, good to 2**-106 together, and a fused multiply-add rounds their sum once. The true
    quotient is a whole number of thirds of the last place, so it is never near enough to a tie for that to matter.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (dividend,) = args
        if not _has(context, "fma"):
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


def _both_ways(builder: Any, estimate: Any, correction: Any, share: float) -> list[Any]:
    return [_fused(builder, correction, share * (1 + doubt), estimate) for doubt in (-_DOUBT, _DOUBT)]


def _emit(
    plain: Callable[..., Any], bounds: Callable[..., Any], context: Any, builder: Any, signature: Any, args: Any
) -> Any:
    lanes = getattr(args[0].type, "count", 1)
    if lanes < LANES or not _has(context, "avx512f"):
        return plain(builder, *args)
    *others, last = ([pick(builder, list(range(at, at + LANES)), arg) for arg in args] for at in range(0, lanes, LANES))
    by_divider = [plain(builder, *registers) for registers in others]
    one, other = bounds(builder, *last)
    differ, usual = builder.bitcast(builder.fcmp_unordered("!=", one, other), ir.IntType(LANES)), builder.block
    with builder.if_then(builder.icmp_unsigned("!=", differ, differ.type(0)), likely=False):
        exact, rare = plain(builder, *last), builder.block
    result = builder.phi(one.type)
    result.add_incoming(one, usual)
    result.add_incoming(exact, rare)
    return pick(builder, list(range(lanes)), *by_divider, result)


def _fused(builder: Any, first: Any, *others: Any) -> Any:
    return call(builder, "fma", first, *(_like(first, each) if isinstance(each, float) else each for each in others))


def _has(context: Any, feature: str) -> bool:
    return f"+{feature}" in context.codegen().magic_tuple()[2].split(",")


def _like(value: Any, number: float) -> Any:
    return ir.Constant(value.type, [number] * value.type.count)
