"""Typed addresses for Numba. A kernel gets one where it would get dozens of arrays, so it compiles and calls quickly.

In a kernel, a record is its address, as in C: `record.field` reads or writes a field, and `record[n]` is the record n
places on. Nothing checks an index. Whole numbers read as int64. A (lanes,) field of floats reads as a number for each
lane, and a (2, lanes) one as a planar vector for each.
"""

import hashlib
import operator
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    type_callable,
    unbox,
)

from rcc.engine.simd.lanes import vector_type

Record = Any
"""Inside a kernel: the address of a record, or of the first in a table."""

_BYTES = ir.IntType(8).as_pointer()
_WHOLE = ir.IntType(64)


def record(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


def table(element: Any) -> np.dtype:
    """A field that holds the address of such elements. `of` takes no room, and only carries their type."""
    return record(address=np.int64, of=(element, (0,)))


def zeros(count: int, layout: Any) -> Any:
    """They start on a cache line."""
    size = count * np.dtype(layout).itemsize
    raw = np.zeros(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size].view(layout)


class Memory:
    """One record, to pass to a kernel. It keeps the tables that it points to alive."""

    def __init__(self, layout: np.dtype, **values: Any) -> None:
        self.fields = zeros(1, layout)
        self.tables: dict[str, Any] = {}
        self._address, self._numba_type_ = self.fields.ctypes.data, address_type(layout)
        for name, value in values.items():
            if _is_table(layout[name]):
                self.tables[name] = np.ascontiguousarray(value, layout[name]["of"].base)
                self.fields[name]["address"] = self.tables[name].ctypes.data
            else:
                self.fields[name] = value

    def __index__(self) -> int:
        return self._address


class AddressType(types.Type):
    def __init__(self, layout: np.dtype, is_in_lane: bool) -> None:
        self.layout, self.is_in_lane = layout, is_in_lane
        super().__init__(f"{'Lane' if is_in_lane else 'At'}{hashlib.sha256(str(layout).encode()).hexdigest()[:10]}")


@cache
def address_type(layout: np.dtype, is_in_lane: bool = False) -> AddressType:
    return AddressType(layout, is_in_lane)


@register_model(AddressType)
class _AddressModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: AddressType) -> None:
        super().__init__(manager, kind, _BYTES)


@unbox(AddressType)
def _unbox(_: AddressType, memory: Any, c: Any) -> Any:
    return NativeValue(c.builder.inttoptr(c.pyapi.number_as_ssize_t(memory), _BYTES))


@intrinsic
def in_lane(_: Any, records: Any, lane: Any) -> Any:
    """The same records, of which only one lane shows. Use only their fields that have lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _moved(builder, args[0], args[1], 8)

    return address_type(records.layout, True)(records, types.int64), emit


def _is_table(layout: np.dtype) -> bool:
    return layout.names == ("address", "of")


def _type_of(layout: np.dtype, is_in_lane: bool) -> Any:
    if _is_table(layout):
        return address_type(layout["of"].base)
    if layout.base == np.float64 and layout.shape:
        return vector_type(len(layout.shape), 1 if is_in_lane else layout.shape[-1])
    if layout.names or layout.shape:
        return address_type(layout.base, is_in_lane)
    return {"f": types.float64, "b": types.boolean}.get(layout.kind, types.int64)


def _moved(builder: Any, address: Any, count: Any, size: int) -> Any:
    return builder.gep(address, [builder.mul(count, _WHOLE(size))], inbounds=True)


def _axes(builder: Any, layout: np.dtype, address: Any) -> list[Any]:
    """Where one lane's x and y are."""
    places = (_moved(builder, address, _WHOLE(axis), layout.itemsize // 2) for axis in range(2))
    return [builder.bitcast(place, ir.DoubleType().as_pointer()) for place in places]


def _read(context: Any, builder: Any, layout: np.dtype, is_in_lane: bool, address: Any) -> Any:
    kind = _type_of(layout, is_in_lane)
    wanted = context.get_value_type(kind)
    if _is_table(layout):
        start = builder.load(builder.bitcast(address, _BYTES.as_pointer()))
        start.set_metadata("invariant.load", builder.module.add_metadata([]))
        return start
    if isinstance(kind, AddressType):
        return address
    if is_in_lane and len(layout.shape) == 2:
        value = ir.Constant(wanted, ir.Undefined)
        for axis, place in enumerate(_axes(builder, layout, address)):
            value = builder.insert_element(value, builder.load(place), _WHOLE(axis))
        return value
    if layout.base == np.float64:
        return builder.load(builder.bitcast(address, wanted.as_pointer()), align=8)
    whole = builder.load(builder.bitcast(address, ir.IntType(8 * layout.itemsize).as_pointer()))
    return {"b": builder.trunc, "u": builder.zext, "i": builder.sext}[layout.kind](whole, wanted)


def _write(builder: Any, layout: np.dtype, is_in_lane: bool, address: Any, value: Any) -> None:
    if is_in_lane and len(layout.shape) == 2:
        for axis, place in enumerate(_axes(builder, layout, address)):
            builder.store(builder.extract_element(value, _WHOLE(axis)), place)
        return
    if layout.base != np.float64:
        value = (builder.zext if layout.kind == "b" else builder.trunc)(value, ir.IntType(8 * layout.itemsize))
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=layout.alignment)


@infer_getattr
class _Fields(AttributeTemplate):
    key = AddressType

    def generic_resolve(self, kind: AddressType, name: str) -> Any:
        return _type_of(kind.layout[name], kind.is_in_lane) if name in (kind.layout.names or ()) else None


@lower_getattr_generic(AddressType)
def _get_field(context: Any, builder: Any, kind: Any, address: Any, name: str) -> Any:
    layout, offset = kind.layout.fields[name]
    return _read(context, builder, layout, kind.is_in_lane, _moved(builder, address, _WHOLE(offset), 1))


@lower_setattr_generic(AddressType)
def _set_field(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    kind, given = signature.args
    layout, offset = kind.layout.fields[name]
    value = context.cast(builder, args[1], given, _type_of(layout, kind.is_in_lane))
    _write(builder, layout, kind.is_in_lane, _moved(builder, args[0], _WHOLE(offset), 1), value)


@type_callable(operator.getitem)
def _type_element(_: Any) -> Any:
    return lambda kind, index: _type_of(kind.layout, kind.is_in_lane) if isinstance(kind, AddressType) else None


@type_callable(operator.setitem)
def _type_assignment(_: Any) -> Any:
    return lambda kind, index, value: types.none if isinstance(kind, AddressType) else None


def _element(context: Any, builder: Any, signature: Any, args: Any) -> tuple[np.dtype, bool, Any]:
    kind, index = signature.args[0], context.cast(builder, args[1], signature.args[1], types.int64)
    return kind.layout, kind.is_in_lane, _moved(builder, args[0], index, kind.layout.itemsize)


@lower_builtin(operator.getitem, AddressType, types.Integer)
def _get_element(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _read(context, builder, *_element(context, builder, signature, args))


@lower_builtin(operator.setitem, AddressType, types.Integer, types.Any)
def _set_element(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    layout, is_in_lane, address = _element(context, builder, signature, args)
    value = context.cast(builder, args[2], signature.args[2], _type_of(layout, is_in_lane))
    _write(builder, layout, is_in_lane, address, value)
    return context.get_dummy_value()
