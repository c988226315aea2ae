"""SIMD values for Numba, one lane for each rollout. LLVM lowers them to AVX-512, AVX2 or NEON.

A value is a number for each lane, or a planar vector for each, with `.x` and `.y`. A number in one lane is a plain
float, so the same source serves any width. `paired` sets two values' lanes side by side, and `.early` and `.late` part
them again. Arithmetic broadcasts over axes and lanes, and each operation rounds exactly as its scalar form does.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)

FEATURES = (codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(",")
"""Of the processor that Numba compiles for."""
LANES = 8 if "+avx512f" in FEATURES else 4
"""The wide kernel's: one register of AVX-512 or of AVX2. With more, a point's stages no longer fit in the registers."""

Lanes = Any
"""Inside a kernel: a number or a planar vector for each lane."""

_INDEX = ir.IntType(32)
_AVX_PREDICATES = {"<": 0x11, "<=": 0x12, ">=": 0x1D, ">": 0x1E}
"""Each is false for NaN."""


class VectorType(types.Type):
    def __init__(self, axes: int, lanes: int, is_mask: bool) -> None:
        self.axes, self.lanes, self.is_mask = axes, lanes, is_mask
        super().__init__(f"{'Mask' if is_mask else 'Vector'}{axes}x{lanes}")

    def can_convert_from(self, _: Any, other: Any) -> Any:
        is_number = isinstance(other, types.Float | VectorType) and not getattr(other, "is_mask", False)
        return Conversion.safe if is_number and _joint(self, other) == self else None


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        element = ir.IntType(1) if kind.is_mask else ir.DoubleType()
        super().__init__(manager, kind, ir.VectorType(element, kind.axes * kind.lanes))


def vector_type(axes: int, lanes: int, is_mask: bool = False) -> Any:
    if axes * lanes == 1:
        return types.boolean if is_mask else types.float64
    return VectorType(axes, lanes, is_mask)


def shape_of(kind: Any) -> tuple[int, int]:
    return getattr(kind, "axes", 1), getattr(kind, "lanes", 1)


def _joint(*kinds: Any, is_mask: bool = False) -> Any:
    axes, lanes = map(max, zip(*map(shape_of, kinds), strict=True))
    return vector_type(axes, lanes, is_mask)


def pick(builder: Any, indices: list[int], *values: Any) -> Any:
    """These elements of one value, or of two in a row."""
    if not isinstance(values[0].type, ir.VectorType):
        empty = ir.Constant(ir.VectorType(values[0].type, 1), ir.Undefined)
        values = tuple(builder.insert_element(empty, value, _INDEX(0)) for value in values)
    if len(indices) == 1:
        return builder.extract_element(values[0], _INDEX(indices[0]))
    return builder.shuffle_vector(values[0], values[-1], ir.Constant(ir.VectorType(_INDEX, len(indices)), indices))


@lower_cast(types.Float, VectorType)
@lower_cast(VectorType, VectorType)
def _broadcast(_: Any, builder: Any, kind: Any, wanted: Any, value: Any) -> Any:
    (axes, lanes), (more_axes, more_lanes) = shape_of(kind), shape_of(wanted)
    if (axes, lanes) == (more_axes, more_lanes):
        return value
    indices = [axis % axes * lanes + lane % lanes for axis in range(more_axes) for lane in range(more_lanes)]
    return pick(builder, indices, value)


def _elementwise(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = _joint(*signature.args)
        kinds_and_values = zip(signature.args, args, strict=True)
        return emit(builder, *(_broadcast(context, builder, kind, wide, value) for kind, value in kinds_and_values))

    return lower


@infer_getattr
class _Halves(AttributeTemplate):
    key = VectorType

    def generic_resolve(self, kind: VectorType, name: str) -> Any:
        if name in ("x", "y") and kind.axes == 2:
            return vector_type(1, kind.lanes, kind.is_mask)
        return vector_type(kind.axes, kind.lanes // 2, kind.is_mask) if name in ("early", "late") else None


@lower_getattr_generic(VectorType)
def _half(_: Any, builder: Any, kind: VectorType, value: Any, name: str) -> Any:
    run = kind.lanes if name in ("x", "y") else kind.lanes // 2
    indices = [index for index in range(kind.axes * kind.lanes) if index // run % 2 == (name in ("y", "late"))]
    return pick(builder, indices, value)


@intrinsic
def planar(_: Any, x: Any, y: Any) -> Any:
    lanes = shape_of(_joint(x, y))[1]
    join = _elementwise(lambda builder, *both: pick(builder, list(range(2 * lanes)), *both))
    return vector_type(2, lanes)(x, y), join


@intrinsic
def paired(_: Any, early: Any, late: Any) -> Any:
    axes, lanes = shape_of(_joint(early, late))
    indices = [(half * axes + axis) * lanes + at for axis in range(axes) for half in range(2) for at in range(lanes)]
    return vector_type(axes, 2 * lanes)(early, late), _elementwise(lambda builder, *both: pick(builder, indices, *both))


@intrinsic
def zero_like(_: Any, value: Any) -> Any:
    return value(value), lambda _, __, ___, args: ir.Constant(args[0].type, None)


@intrinsic
def select(_: Any, mask: Any, if_set: Any, if_clear: Any) -> Any:
    return _joint(mask, if_set, if_clear)(mask, if_set, if_clear), _elementwise(ir.IRBuilder.select)


@intrinsic
def lesser(_: Any, a: Any, b: Any) -> Any:
    return _joint(a, b)(a, b), _elementwise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


@intrinsic
def greater(_: Any, a: Any, b: Any) -> Any:
    return _joint(a, b)(a, b), _elementwise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def call(builder: Any, name: str, *args: Any) -> Any:
    """One of LLVM's own functions, whose result is of its first argument's type."""
    kind = args[0].type
    if not name.startswith("x86"):
        name += (
            f".v{kind.count}{kind.element.intrinsic_name}"
            if isinstance(kind, ir.VectorType)
            else f".{kind.intrinsic_name}"
        )
    signature = ir.FunctionType(kind, [each.type for each in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}"), args)


@intrinsic
def add_scaled(_: Any, total: Any, value: Any, power_of_two: Any) -> Any:
    """`total + value * power_of_two`. Such a product is exact, so fusing it with the sum changes no bit."""
    emit = _elementwise(lambda builder, total, value, factor: call(builder, "fmuladd", value, factor, total))
    return _joint(total, value)(total, value, power_of_two), emit


@intrinsic
def bits(_: Any, mask: Any) -> Any:
    """A mask as an integer, lane 0 in the lowest bit."""
    axes, lanes = shape_of(mask)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(args[0], ir.IntType(axes * lanes)), ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def lowest_bit(_: Any, number: Any) -> Any:
    """The place of the lowest bit that is set. There must be one."""
    return types.int64(types.int64), lambda _, builder, __, args: builder.cttz(args[0], ir.IntType(1)(1))


@intrinsic
def rarely(_: Any, condition: Any) -> Any:
    """Tells the compiler to keep a branch out of the usual path's way."""
    never = ir.IntType(1)(0)
    return types.boolean(types.boolean), lambda _, builder, __, args: call(builder, "expect", args[0], never)


def _define_operator(function: Callable[..., Any], emit: Callable[..., Any], is_mask: bool) -> None:
    def result(left, right):  # type: ignore[no-untyped-def]  # Numba compares this signature
        kinds = (left, right)
        if VectorType in map(type, kinds) and all(isinstance(kind, VectorType | types.Float) for kind in kinds):
            return _joint(left, right, is_mask=is_mask)

    type_callable(function)(lambda _: result)
    for kinds in ((VectorType, VectorType), (VectorType, types.Float), (types.Float, VectorType)):
        lower_builtin(function, *kinds)(_elementwise(emit))


def _comparison(symbol: str) -> Callable[..., Any]:
    """Without mask registers it names AVX's own instruction. LLVM would join x's test to y's, and part them slowly."""

    def emit(builder: Any, left: Any, right: Any) -> Any:
        if left.type.count != 4 or "+avx" not in FEATURES or "+avx512f" in FEATURES:
            return builder.fcmp_ordered(symbol, left, right)
        signs = call(builder, "x86.avx.cmp.pd.256", left, right, ir.IntType(8)(_AVX_PREDICATES[symbol]))
        whole = ir.VectorType(ir.IntType(64), 4)
        return builder.icmp_signed("<", builder.bitcast(signs, whole), ir.Constant(whole, None))

    return emit


for _function, _emit in (
    (operator.add, ir.IRBuilder.fadd),
    (operator.iadd, ir.IRBuilder.fadd),
    (operator.sub, ir.IRBuilder.fsub),
    (operator.isub, ir.IRBuilder.fsub),
    (operator.mul, ir.IRBuilder.fmul),
    (operator.truediv, ir.IRBuilder.fdiv),
):
    _define_operator(_function, _emit, False)
for _function, _symbol in ((operator.lt, "<"), (operator.le, "<="), (operator.gt, ">"), (operator.ge, ">=")):
    _define_operator(_function, _comparison(_symbol), True)
_define_operator(operator.and_, ir.IRBuilder.and_, True)
_define_operator(operator.or_, ir.IRBuilder.or_, True)
