"""SIMD values for Numba, one lane for each rollout. LLVM lowers them to AVX-512, AVX2 or NEON.

`load` of a (LANES,) field gives a number for each lane. `load` of a (2, LANES) field gives a planar vector
for each lane, with `.x` and `.y`. Arithmetic broadcasts floats and numbers over vectors. Each operation
rounds exactly as its scalar form does.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, overload_attribute, register_model

LANES = 8
"""One AVX-512 register. With AVX2, two registers side by side also beat one: they hide the roots' latency."""

Lanes = Any
"""Inside a kernel: a number or a planar vector for each lane."""

_INDEX = ir.IntType(32)


class VectorType(types.Type):
    def __init__(self, width: int, is_mask: bool = False) -> None:
        self.width = width
        self.is_mask = is_mask
        super().__init__(f"{'Mask' if is_mask else 'Vector'}{width}")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        element = ir.IntType(1) if kind.is_mask else ir.DoubleType()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


_NUMBER = VectorType(LANES)
_MASK = VectorType(LANES, is_mask=True)


def _shuffle(builder: Any, first: Any, second: Any, indices: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INDEX, len(indices)), indices))


def _widen(builder: Any, value: Any, width: int) -> Any:
    if not isinstance(value.type, ir.VectorType):
        single = ir.Constant(ir.VectorType(value.type, 1), ir.Undefined)
        value = builder.insert_element(single, value, _INDEX(0))
    return _shuffle(builder, value, value, [index % value.type.count for index in range(width)])


def _address(context: Any, builder: Any, kind: Any, field: Any) -> Any:
    data = context.make_array(kind)(context, builder, field).data
    return builder.bitcast(data, ir.VectorType(ir.DoubleType(), math.prod(kind.shape)).as_pointer())


@intrinsic
def load(_: Any, field: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, field, args[0]), align=8)

    return VectorType(math.prod(field.shape))(field), emit


@intrinsic
def store(_: Any, field: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        wide = _widen(builder, args[1], math.prod(field.shape))
        builder.store(wide, _address(context, builder, field, args[0]), align=8)

    return types.void(field, value), emit


@intrinsic
def planar(_: Any, x: Any, y: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halves = (_widen(builder, value, LANES) for value in args)
        return _shuffle(builder, next(halves), next(halves), list(range(2 * LANES)))

    return VectorType(2 * LANES)(x, y), emit


@intrinsic
def sqrt(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(args[0].type, [args[0].type])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{value.width}f64")
        return builder.call(function, args)

    return value(value), emit


@intrinsic
def sixth(_: Any, value: Any) -> Any:
    """`value / 6.0`, to the bit, without waiting for the divider.

    A sixth is held in two parts, good to 2**-106 together, and a fused multiply-add rounds their sum once. The true
    quotient is a whole number of thirds of the last place, so it is never near enough to a tie for that to matter.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (dividend,), kind = args, args[0].type
        if "+fma" not in context.codegen().magic_tuple()[2].split(","):
            return builder.fdiv(dividend, ir.Constant(kind, [6.0] * value.width))
        large, small = (ir.Constant(kind, [part] * value.width) for part in (1 / 6, 2.0**-54 / 6))
        name = f"llvm.fma.v{value.width}f64"
        function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind] * 3), name)
        return builder.call(function, [dividend, large, builder.fmul(dividend, small)])

    return value(value), emit


@intrinsic
def record_at(_: Any, records: Any, address: Any) -> Any:
    """The element of a structured array at an address, which spares the innermost loop its index arithmetic."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[1], context.get_value_type(records.dtype))

    return records.dtype(records, address), emit


@intrinsic
def select(_: Any, mask: Any, if_set: Any, if_clear: Any) -> Any:
    width = max(getattr(kind, "width", 1) for kind in (mask, if_set, if_clear))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(*(_widen(builder, value, width) for value in args))

    return VectorType(width)(mask, if_set, if_clear), emit


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """A mask as an integer, lane 0 in the lowest bit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(_MASK), emit


@intrinsic
def lowest_bit(_: Any, number: Any) -> Any:
    """The place of the lowest bit that is set. There must be one."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit


def _define_component(name: str, start: int) -> None:
    @intrinsic
    def component(_: Any, vector: Any) -> Any:
        indices = list(range(start, start + LANES))
        return _NUMBER(vector), lambda _, builder, __, args: _shuffle(builder, args[0], args[0], indices)

    overload_attribute(VectorType, name)(lambda vector: lambda vector: component(vector))


def _define_operator(function: Callable[..., Any], emit: Callable[..., Any], gives_mask: bool) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        width = max(getattr(kind, "width", 1) for kind in (left, right))

        def emit_wide(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(builder, *(_widen(builder, value, width) for value in args))

        return VectorType(width, gives_mask)(left, right), emit_wide

    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba wants the lambda's exact signature
        if isinstance(left, VectorType) or isinstance(right, VectorType):
            return lambda left, right: apply(left, right)

    overload(function)(choose)


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(symbol, left, right)


_define_component("x", 0)
_define_component("y", LANES)
for _function, _emit, _gives_mask in (
    (operator.add, ir.IRBuilder.fadd, False),
    (operator.sub, ir.IRBuilder.fsub, False),
    (operator.mul, ir.IRBuilder.fmul, False),
    (operator.truediv, ir.IRBuilder.fdiv, False),
    (operator.and_, ir.IRBuilder.and_, True),
    (operator.or_, ir.IRBuilder.or_, True),
    *(
        (f, _comparison(s), True)
        for f, s in ((operator.lt, "<"), (operator.le, "<="), (operator.gt, ">"), (operator.ge, ">="))
    ),
):
    _define_operator(_function, _emit, _gives_mask)
