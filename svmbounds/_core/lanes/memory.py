"""Moving lanes to and from arrays, and arrays aligned for them."""

import ctypes
import math
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError

from .vector import BYTES, LanesType, primitive, shuffle, spread_over

_LINE_BYTES = 64  # of the cache


def _item(context: Any, builder: Any, kind: Any, array: Any, index: list[Any]) -> Any:
    """The address of `array[index]`, in a fifth of the instructions that Numba would emit."""
    if kind.layout != "C":
        raise TypingError(f"Lanes need a contiguous array, not {kind}.")
    field, offset = context.data_model_manager[kind].get_field_position, index[0]
    for axis in range(1, kind.ndim):
        length = builder.extract_value(array, [field("shape"), axis])
        offset = builder.add(builder.mul(offset, length), index[axis])
    return builder.gep(builder.extract_value(array, field("data")), [offset])


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, index_kind = signature.args[:2]
    is_tuple = isinstance(index_kind, types.BaseTuple)
    index = cgutils.unpack_tuple(builder, args[1]) if is_tuple else [args[1]]
    return _item(context, builder, kind, args[0], index)


def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pointer = context.get_value_type(signature.return_type).as_pointer()
    address = builder.bitcast(_address(context, builder, signature, args), pointer)
    return builder.load(address, align=4)


@primitive
def load(_: Any, array: Any, index: Any) -> Any:
    """The lanes that start at `array[index]`."""
    return LanesType(array.dtype)(array, index), _load


@primitive
def load_half(_: Any, array: Any, index: Any) -> Any:
    """Half as many lanes as `load`, for a loop with so many sums that registers run short."""
    return LanesType(array.dtype, LanesType(array.dtype).count // 2)(array, index), _load


@primitive
def widened(_: Any, array: Any, index: Any) -> Any:
    """The float64 lanes that start at `array[index]`, whatever the array's precision."""
    lanes = LanesType(types.float64)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = ir.VectorType(context.get_value_type(array.dtype), lanes.count)
        address = builder.bitcast(_address(context, builder, signature, args), stored.as_pointer())
        return builder.fpext(builder.load(address, align=4), context.get_value_type(lanes))

    return lanes(array, index), emit


@primitive
def broadcast(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` in every lane."""
    lanes = LanesType(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        number = builder.load(_address(context, builder, signature, args))
        return spread_over(context, builder, number, array.dtype, lanes)

    return lanes(array, index), emit


@primitive
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write `lanes` from `array[index]` on, rounded if its precision is lower."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = context.get_value_type(LanesType(array.dtype, lanes.count))
        address = builder.bitcast(_address(context, builder, signature, args), vector.as_pointer())
        builder.store(builder.fptrunc(args[2], vector), address, align=4)

    return types.void(array, index, lanes), emit


def _masked(builder: Any, verb: str, lanes: LanesType, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    name = f"llvm.masked.{verb}.v{lanes.count}f{lanes.dtype.bitwidth}.p0"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _mask_up_to(context: Any, builder: Any, signature: Any, args: Any, count: int) -> Any:
    """Which of `count` lanes from the index `args[1]` come before the stop `args[2]`."""
    is_tuple = isinstance(signature.args[1], types.BaseTuple)
    start = cgutils.unpack_tuple(builder, args[1])[-1] if is_tuple else args[1]
    left = builder.trunc(builder.sub(args[2], start), ir.IntType(32))
    lanes = LanesType(types.int32, count)
    numbers = ir.Constant(context.get_value_type(lanes), list(range(count)))
    return builder.icmp_signed(
        "<", numbers, spread_over(context, builder, left, types.int32, lanes)
    )


@primitive
def load_up_to(_: Any, array: Any, index: Any, stop: Any) -> Any:
    """`load` for a row without padding: lanes from `stop` on are 0, and are not read."""
    lanes = LanesType(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(lanes)
        address = builder.bitcast(_address(context, builder, signature, args), vector.as_pointer())
        mask = _mask_up_to(context, builder, signature, args, lanes.count)
        zeros = ir.Constant(vector, None)
        return _masked(builder, "load", lanes, vector, address, ir.IntType(32)(4), mask, zeros)

    return lanes(array, index, types.intp), emit


@primitive
def store_up_to(_: Any, array: Any, index: Any, stop: Any, lanes: Any) -> Any:
    """`store` for a row without padding."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = context.get_value_type(lanes)
        address = builder.bitcast(_address(context, builder, signature, args), vector.as_pointer())
        mask = _mask_up_to(context, builder, signature, args, lanes.count)
        is_whole = builder.extract_element(mask, ir.IntType(32)(lanes.count - 1))
        # A masked store takes ten times as long on AMD's processors.
        with builder.if_else(is_whole) as (whole, partial):
            with whole:
                builder.store(args[3], address, align=4)
            with partial:
                alignment = ir.IntType(32)(4)
                _masked(builder, "store", lanes, ir.VoidType(), args[3], address, alignment, mask)

    return types.void(array, index, types.intp, lanes), emit


def _transposed(builder: Any, lines: list[Any]) -> list[Any]:
    """Interleaving the first half of the lines with the second, log₂(side) times, transposes."""
    side = len(lines)
    halves = [[k // 2 + k % 2 * side for k in range(at, at + side)] for at in (0, side)]
    for _ in range(side.bit_length() - 1):
        pairs = zip(lines[: side // 2], lines[side // 2 :], strict=True)
        lines = [shuffle(builder, a, half, b) for a, b in pairs for half in halves]
    return lines


def _line(context: Any, builder: Any, kind: Any, array: Any, index: list[Any]) -> Any:
    """The address of a cache line's worth of numbers from `array[index]`."""
    vector = context.get_value_type(LanesType(kind.dtype, 512 // kind.dtype.bitwidth))
    return builder.bitcast(_item(context, builder, kind, array, index), vector.as_pointer())


@primitive
def transpose_square(_: Any, matrix: Any, corner: Any) -> Any:
    """Copy the square at `corner`, whose side is a cache line, to its mirror image."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def line(row: Any, column: Any, below: int) -> Any:
            index = [builder.add(row, row.type(below)), column]
            return _line(context, builder, matrix, args[0], index)

        row, column = cgutils.unpack_tuple(builder, args[1])
        side = 512 // matrix.dtype.bitwidth
        lines = [builder.load(line(row, column, k), align=4) for k in range(side)]
        for k, values in enumerate(_transposed(builder, lines)):
            builder.store(values, line(column, row, k), align=4)

    return types.void(matrix, corner), emit


@primitive
def transpose_rows(_: Any, tiles: Any, corner: Any, matrix: Any, rows: Any, origin: Any) -> Any:
    """For i and j within a cache line, `tiles[corner + (0, j, i)]` becomes
    `matrix[rows[origin[0] + i], origin[1] + j]`. The last of `rows` stands in for any beyond it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        tile, feature, lane = cgutils.unpack_tuple(builder, args[1])
        position, column = cgutils.unpack_tuple(builder, args[4])
        chosen = context.make_array(rows)(context, builder, args[3])
        last, lines = builder.sub(chosen.nitems, position.type(1)), []
        for k in range(512 // matrix.dtype.bitwidth):
            at = builder.add(position, position.type(k))
            at = builder.select(builder.icmp_signed("<", at, last), at, last)
            index = [builder.load(builder.gep(chosen.data, [at])), column]
            lines.append(builder.load(_line(context, builder, matrix, args[2], index), align=4))
        for k, values in enumerate(_transposed(builder, lines)):
            index = [tile, builder.add(feature, feature.type(k)), lane]
            builder.store(values, _line(context, builder, tiles, args[0], index), align=4)

    return types.void(tiles, corner, matrix, rows, origin), emit


@primitive
def scratch(_: Any, array: Any, length: Any) -> Any:
    """An uninitialised vector at the precision of `array`, aligned to a cache line.

    Lanes that straddle two lines take twice as long to load, and `np.empty` aligns to half a line.
    """
    vector = types.Array(array.dtype, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        from numba.np.arrayobj import populate_array  # Slow to import, and only for compiling.

        itemsize = context.get_constant(types.intp, array.dtype.bitwidth // 8)
        memory = context.nrt.meminfo_alloc_aligned(
            builder, builder.mul(args[1], itemsize), _LINE_BYTES
        )
        made = context.make_array(vector)(context, builder)
        data = builder.bitcast(context.nrt.meminfo_data(builder, memory), made.data.type)
        populate_array(made, data, [args[1]], [itemsize], itemsize, memory)
        return made._getvalue()

    return vector(array, types.intp), emit


def aligned_empty(shape: tuple[int, ...], dtype: Any) -> Any:
    """`np.empty` aligned to a cache line, for Python callers."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + _LINE_BYTES, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory.data))  # `.ctypes` is slower.
    return np.ndarray(shape, dtype, memory, -address % _LINE_BYTES)


def _prefetch(context: Any, builder: Any, signature: Any, args: Any, size: int) -> None:
    start = builder.bitcast(_address(context, builder, signature, args), cgutils.voidptr_t)
    options = [cgutils.int32_t(value) for value in (0, 3, 1)]  # read; every cache level; data
    kind = ir.FunctionType(ir.VoidType(), [start.type, *(each.type for each in options)])
    function = builder.module.declare_intrinsic("llvm.prefetch", [start.type], kind)
    for offset in range(0, size, _LINE_BYTES):
        builder.call(function, [builder.gep(start, [cgutils.int32_t(offset)]), *options])


@primitive
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring the cache line of `array[index]` from memory. Any index is harmless."""
    return types.void(array, index), partial(_prefetch, size=_LINE_BYTES)


@primitive
def prefetch_lanes(_: Any, array: Any, index: Any) -> Any:
    """The same for all that `load` would read there."""
    return types.void(array, index), partial(_prefetch, size=BYTES)
