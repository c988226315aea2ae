"""A matrix product in which each entry is one chain of fused multiply-adds, from the first term to the last.

The output is computed in tiles that fit the processor's registers. A tile's shape decides only which entries are
computed together, so it changes the speed and not the bits.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from rcc.engine.compilation import kernel
from rcc.engine.simd.lanes import FEATURES, call
from rcc.policy.kernels.arrays import VECTOR, Singles

_HAS_AVX512 = "+avx512f" in FEATURES
_WIDE_ROWS = 4 if _HAS_AVX512 else 6
_WIDE_COLUMNS = 4 * VECTOR if _HAS_AVX512 else VECTOR
_NARROW_ROWS = 8 if _HAS_AVX512 else 4


def _tile(rows: int, columns: int) -> Any:
    """A compiled function that computes the `rows` by `columns` entries of a product from (`top`, `left`) on.

    If `out` holds float64s, each term is rounded before it is added, as NumPy would have it.
    """
    first_lane_everywhere = ir.Constant(ir.VectorType(ir.IntType(32), columns), [0] * columns)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        first, second, start, out = zip(signature.args[:4], args[:4], strict=True)
        (top, left), is_fused = args[4:], out[0].dtype == types.float32
        vector = ir.VectorType(context.get_value_type(out[0].dtype), columns)

        def structure(array: Any) -> Any:
            return context.make_array(array[0])(context, builder, array[1])

        def entry(array: Any, *index: Any) -> Any:
            return cgutils.get_item_pointer(context, builder, array[0], structure(array), index)

        def entries(array: Any, *index: Any) -> Any:
            first_entry = entry(array, *index)
            return builder.bitcast(
                first_entry, ir.VectorType(context.get_value_type(array[0].dtype), columns).as_pointer()
            )

        def spread(number: Any) -> Any:
            single = builder.insert_element(ir.Constant(vector, ir.Undefined), number, ir.IntType(32)(0))
            return builder.shuffle_vector(single, single, first_lane_everywhere)

        def plus_term(total: Any, factor: Any, factors: Any) -> Any:
            if is_fused:
                return call(builder, "fma", factor, factors, total)
            return builder.fadd(total, builder.fmul(factor, builder.fpext(factors, vector)))

        tile_rows = [builder.add(top, top.type(offset)) for offset in range(rows)]
        initial = builder.load(entries(start, left), align=4)
        sums = [cgutils.alloca_once_value(builder, initial) for _ in tile_rows]
        with cgutils.for_range(builder, builder.extract_value(structure(second).shape, 0)) as term:
            factors = builder.load(entries(second, term.index, left), align=4)
            for row, total in zip(tile_rows, sums, strict=True):
                factor = spread(builder.load(entry(first, row, term.index)))
                builder.store(plus_term(builder.load(total), factor, factors), total)
        for row, total in zip(tile_rows, sums, strict=True):
            builder.store(builder.load(total), entries(out, row, left), align=4)

    @intrinsic
    def tile(_: Any, first: Any, second: Any, start: Any, out: Any, top: Any, left: Any) -> Any:
        return types.void(first, second, start, out, types.intp, types.intp), emit

    return tile


_wide_tile = _tile(_WIDE_ROWS, _WIDE_COLUMNS)
_wide_row = _tile(1, _WIDE_COLUMNS)
_narrow_tile = _tile(_NARROW_ROWS, VECTOR)
narrow_row = _tile(1, VECTOR)


@kernel
def multiply(first: Singles, second: Singles, start: Singles, out: Singles) -> None:
    """`out = start + first @ second`, in as many rows as `out` has. Only `first` may be a transposed view."""
    rows, columns = out.shape
    wide_end = columns - columns % _WIDE_COLUMNS
    for left in range(0, wide_end, _WIDE_COLUMNS):
        if rows < _WIDE_ROWS:
            for top in range(rows):
                _wide_row(first, second, start, out, top, left)
        else:
            for top in range(0, rows, _WIDE_ROWS):  # the last tile may overlap the one before
                _wide_tile(first, second, start, out, min(top, rows - _WIDE_ROWS), left)
    for left in range(wide_end, columns, VECTOR):
        for top in range(0, rows - _NARROW_ROWS + 1, _NARROW_ROWS):
            _narrow_tile(first, second, start, out, top, left)
        for top in range(rows - rows % _NARROW_ROWS, rows):
            narrow_row(first, second, start, out, top, left)
