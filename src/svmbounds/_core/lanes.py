"""A SIMD value for compiled code: `Lanes` of floats that take the arithmetic operators.

LLVM's own vectoriser keeps no sums in registers across a matrix product and gives up on an
arg-min. With explicit vectors the hot loops still read like scalar code, serve float32 and
float64 alike, and are lowered by LLVM to AVX-512, AVX2 or NEON.

Lanes of int32 serve the fastest products. Each factor holds two 16-bit numbers in a lane, and `*`
is the dot product of the two pairs, which processors do in the time of one float32 product.

Nothing here checks bounds: callers pad their arrays to a multiple of `width`.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

Lanes = Any  # What annotations call a SIMD value.

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# Two registers to a value: twice the independent work hides the latency of each instruction.
BYTES = 128 if "+avx512f" in _FEATURES else 64


@cache
def width(dtype: Any) -> int:
    """The number of lanes of this float type."""
    return int(BYTES // np.dtype(dtype).itemsize)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int | None = None) -> None:
        self.dtype = dtype
        self.count = count or BYTES * 8 // dtype.bitwidth
        super().__init__(f"Lanes({dtype} x {self.count})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _shuffle(builder: Any, vector: Any, order: list[int], second: Any = None) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return builder.shuffle_vector(vector, second or vector, mask)


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: _LanesType) -> Any:
    """Lanes as they are; a number copied to every lane."""
    if isinstance(kind, _LanesType):
        return value
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    number = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(empty, number, ir.IntType(32)(0))
    return _shuffle(builder, first, [0] * lanes.count)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, index_kind = signature.args[:2]
    array = context.make_array(kind)(context, builder, args[0])
    is_tuple = isinstance(index_kind, types.BaseTuple)
    index = cgutils.unpack_tuple(builder, args[1]) if is_tuple else [args[1]]
    return cgutils.get_item_pointer(context, builder, kind, array, index)


def _lanewise(function: Callable[..., Any], arity: int, emit: Callable[..., Any]) -> None:
    """Teach Numba `function` on lanes, with plain numbers allowed among them."""

    def result(*kinds: Any) -> Any:
        return next((kind for kind in kinds if isinstance(kind, _LanesType)), None)

    typers = {2: lambda a, b: result(a, b), 4: lambda a, b, c, d: result(a, b, c, d)}
    type_callable(function)(lambda context: typers[arity])

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        spread = [
            _spread(context, builder, value, kind, signature.return_type)
            for value, kind in zip(args, signature.args, strict=True)
        ]
        return emit(builder, *spread)

    lower_builtin(function, _LanesType, *[types.Any] * (arity - 1))(lower)
    lower_builtin(function, types.Number, _LanesType, *[types.Any] * (arity - 2))(lower)


def where_less(a: Lanes, b: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    """Lane by lane, `then if a < b else otherwise`."""
    return np.where(a < b, then, otherwise)


def _where_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _is_integer(vector: Any) -> bool:
    return isinstance(vector.type.element, ir.IntType)


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, b) if _is_integer(a) else builder.fadd(a, b)


def _subtract(builder: Any, a: Any, b: Any) -> Any:
    return builder.sub(a, b) if _is_integer(a) else builder.fsub(a, b)


def _multiply(builder: Any, a: Any, b: Any) -> Any:
    if not _is_integer(a):
        return builder.fmul(a, b)
    count = 2 * a.type.count
    halves, wide = ir.VectorType(ir.IntType(16), count), ir.VectorType(a.type.element, count)
    products = builder.mul(*(builder.sext(builder.bitcast(side, halves), wide) for side in (a, b)))
    return builder.add(*(_shuffle(builder, products, list(range(k, count, 2))) for k in (0, 1)))


def _min(builder: Any, a: Any, b: Any) -> Any:
    return _where_less(builder, a, b, a, b)


def _max(builder: Any, a: Any, b: Any) -> Any:
    return _where_less(builder, b, a, a, b)


def minimum(a: Lanes, b: Lanes) -> Lanes:
    return np.minimum(a, b)


def maximum(a: Lanes, b: Lanes) -> Lanes:
    return np.maximum(a, b)


_lanewise(operator.add, 2, _add)
_lanewise(operator.iadd, 2, _add)
_lanewise(operator.sub, 2, _subtract)
_lanewise(operator.mul, 2, _multiply)
_lanewise(operator.truediv, 2, ir.IRBuilder.fdiv)
_lanewise(minimum, 2, _min)
_lanewise(maximum, 2, _max)
_lanewise(where_less, 4, _where_less)


def _primitive(define: Callable[..., Any]) -> Callable[..., Any]:
    made: Callable[..., Any] = intrinsic(define)
    return made


@_primitive
def width_of(_: Any, array: Any) -> Any:
    """`width(array.dtype)`, as a constant."""
    return types.intp(array), lambda context, *_: context.get_constant(
        types.intp, _LanesType(array.dtype).count
    )


@_primitive
def filled(_: Any, array: Any, number: Any) -> Any:
    """`number` in every lane, at the precision of `array`."""
    lanes = _LanesType(array.dtype)
    return lanes(array, number), lambda context, builder, _, args: _spread(
        context, builder, args[1], number, lanes
    )


@_primitive
def lane_numbers(_: Any, array: Any) -> Any:
    """0, 1, 2, … at the precision of `array`."""
    lanes = _LanesType(array.dtype)
    numbers = [float(lane) for lane in range(lanes.count)]
    return lanes(array), lambda context, *_: ir.Constant(context.get_value_type(lanes), numbers)


@_primitive
def load(_: Any, array: Any, index: Any) -> Any:
    """The lanes that start at `array[index]`."""
    lanes = _LanesType(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = context.get_value_type(lanes).as_pointer()
        address = builder.bitcast(_address(context, builder, signature, args), pointer)
        return builder.load(address, align=4)

    return lanes(array, index), emit


def _masked(builder: Any, verb: str, lanes: _LanesType, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [operand.type for operand in operands])
    element = f"{'i' if isinstance(lanes.dtype, types.Integer) else 'f'}{lanes.dtype.bitwidth}"
    name = f"llvm.masked.{verb}.v{lanes.count}{element}.p0"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


def _mask_up_to(context: Any, builder: Any, signature: Any, args: Any, count: int) -> Any:
    """Which of `count` lanes from the index `args[1]` come before the stop `args[2]`."""
    is_tuple = isinstance(signature.args[1], types.BaseTuple)
    start = cgutils.unpack_tuple(builder, args[1])[-1] if is_tuple else args[1]
    left = builder.trunc(builder.sub(args[2], start), ir.IntType(32))
    lanes = _LanesType(types.int32, count)
    numbers = ir.Constant(context.get_value_type(lanes), list(range(count)))
    return builder.icmp_signed("<", numbers, _spread(context, builder, left, types.int32, lanes))


@_primitive
def load_up_to(_: Any, array: Any, index: Any, stop: Any) -> Any:
    """`load` for a row without padding: lanes from `stop` on are 0, and are not read."""
    lanes = _LanesType(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(lanes)
        address = builder.bitcast(_address(context, builder, signature, args), vector.as_pointer())
        mask = _mask_up_to(context, builder, signature, args, lanes.count)
        zeros = ir.Constant(vector, None)
        return _masked(builder, "load", lanes, vector, address, ir.IntType(32)(4), mask, zeros)

    return lanes(array, index, types.intp), emit


@_primitive
def store_up_to(_: Any, array: Any, index: Any, stop: Any, lanes: Any) -> Any:
    """`store` for a row without padding. An array of integers takes whole numbers as floats."""
    stored = _LanesType(array.dtype, lanes.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        vector = context.get_value_type(stored)
        address = builder.bitcast(_address(context, builder, signature, args), vector.as_pointer())
        mask = _mask_up_to(context, builder, signature, args, lanes.count)
        value = args[3] if stored == lanes else builder.fptosi(args[3], vector)
        _masked(builder, "store", stored, ir.VoidType(), value, address, ir.IntType(32)(2), mask)

    return types.void(array, index, types.intp, lanes), emit


@_primitive
def as_reals(_: Any, lanes: Any, unit: Any) -> Any:
    """Integers as float32 multiples of `unit`; floats as they are."""
    reals = _LanesType(types.float32) if lanes.dtype == types.int32 else lanes

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if reals == lanes:
            return args[0]
        counts = builder.sitofp(args[0], context.get_value_type(reals))
        return builder.fmul(counts, _spread(context, builder, args[1], unit, reals))

    return reals(lanes, unit), emit


@_primitive
def widened(_: Any, array: Any, index: Any) -> Any:
    """The float64 lanes that start at `array[index]`, whatever the array's precision."""
    lanes = _LanesType(types.float64)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = ir.VectorType(context.get_value_type(array.dtype), lanes.count)
        address = builder.bitcast(_address(context, builder, signature, args), stored.as_pointer())
        return builder.fpext(builder.load(address, align=4), context.get_value_type(lanes))

    return lanes(array, index), emit


@_primitive
def broadcast(_: Any, array: Any, index: Any) -> Any:
    """`array[index]` in every lane."""
    lanes = _LanesType(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        number = builder.load(_address(context, builder, signature, args))
        return _spread(context, builder, number, array.dtype, lanes)

    return lanes(array, index), emit


@_primitive
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write `lanes` from `array[index]` on."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args)
        builder.store(args[2], builder.bitcast(address, args[2].type.as_pointer()), align=4)

    return types.void(array, index, lanes), emit


def _reduction(combine: Callable[..., Any]) -> Callable[..., Any]:
    """Fold the lanes into one number, halving each time."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        while (half := vector.type.count // 2) > 0:
            low = _shuffle(builder, vector, list(range(half)))
            high = _shuffle(builder, vector, list(range(half, 2 * half)))
            vector = combine(builder, low, high)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return _primitive(lambda _, lanes: (lanes.dtype(lanes), emit))


total = _reduction(_add)
smallest = _reduction(_min)
largest = _reduction(_max)


@_primitive
def low_bits_as_exponent(_: Any, lanes: Any) -> Any:
    """The floats whose exponent fields are the lowest bits of these."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = ir.VectorType(ir.IntType(lanes.dtype.bitwidth), lanes.count)
        shift = ir.Constant(bits, [np.finfo(lanes.dtype.name).nmant] * lanes.count)
        return builder.bitcast(builder.shl(builder.bitcast(args[0], bits), shift), args[0].type)

    return lanes(lanes), emit


@_primitive
def polynomial(_: Any, lanes: Any, coefficients: Any) -> Any:
    """Horner's rule, for a tuple of coefficients from the highest power down."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, *lower = (
            _spread(context, builder, number, coefficients.dtype, lanes)
            for number in cgutils.unpack_tuple(builder, args[1])
        )
        for coefficient in lower:
            value = builder.fadd(builder.fmul(value, args[0]), coefficient)
        return value

    return lanes(lanes, coefficients), emit


@_primitive
def is_single(_: Any, lanes_or_array: Any) -> Any:
    """Whether the precision is float32, as a constant."""
    single = lanes_or_array.dtype == types.float32
    return types.boolean(lanes_or_array), lambda context, *_: context.get_constant(
        types.boolean, single
    )


@_primitive
def holds_integers(_: Any, array: Any) -> Any:
    """As a constant."""
    integers = isinstance(array.dtype, types.Integer)
    return types.boolean(array), lambda context, *_: context.get_constant(types.boolean, integers)


@_primitive
def transpose_square(_: Any, matrix: Any, corner: Any) -> Any:
    """Copy the square at `corner`, whose side is a cache line, to its mirror image."""
    side = 512 // matrix.dtype.bitwidth
    halves = [[k // 2 + k % 2 * side for k in range(at, at + side)] for at in (0, side)]

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array = context.make_array(matrix)(context, builder, args[0])
        vector = context.get_value_type(_LanesType(matrix.dtype, side))

        def line(row: Any, column: Any, below: int) -> Any:
            index = [builder.add(row, row.type(below)), column]
            address = cgutils.get_item_pointer(context, builder, matrix, array, index)
            return builder.bitcast(address, vector.as_pointer())

        row, column = cgutils.unpack_tuple(builder, args[1])
        lines = [builder.load(line(row, column, k), align=4) for k in range(side)]
        for _ in range(side.bit_length() - 1):  # Riffling log₂(side) times transposes.
            pairs = zip(lines[: side // 2], lines[side // 2 :], strict=True)
            lines = [_shuffle(builder, a, half, b) for a, b in pairs for half in halves]
        for k, values in enumerate(lines):
            builder.store(values, line(column, row, k), align=4)

    return types.void(matrix, corner), emit


@_primitive
def scratch(_: Any, array: Any, length: Any) -> Any:
    """An uninitialised vector at the precision of `array`, aligned to a cache line.

    Lanes that straddle two lines take twice as long to load, and `np.empty` aligns to half a line.
    """
    vector = types.Array(array.dtype, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        itemsize = context.get_constant(types.intp, array.dtype.bitwidth // 8)
        memory = context.nrt.meminfo_alloc_aligned(builder, builder.mul(args[1], itemsize), 64)
        made = context.make_array(vector)(context, builder)
        data = builder.bitcast(context.nrt.meminfo_data(builder, memory), made.data.type)
        populate_array(made, data, [args[1]], [itemsize], itemsize, memory)
        return made._getvalue()

    return vector(array, types.intp), emit


def aligned_empty(shape: tuple[int, ...], dtype: Any) -> Any:
    """`np.empty` aligned to a cache line, for Python callers."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory.data))  # `.ctypes` is slower.
    return np.ndarray(shape, dtype, memory, -address % 64)
