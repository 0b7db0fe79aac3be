"""A SIMD value for compiled code: `Lanes` of floats that take the arithmetic operators.

LLVM's own vectoriser keeps no sums in registers across a matrix product and gives up on an
arg-min. With explicit vectors the hot loops still read like scalar code, serve float32 and
float64 alike, and are lowered by LLVM to AVX-512, AVX2 or NEON.

Nothing here checks bounds: callers pad their arrays to a multiple of `width`.
"""

import math
import operator
from collections.abc import Callable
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


def width(dtype: Any) -> int:
    """The number of lanes of this float type."""
    return int(BYTES // np.dtype(dtype).itemsize)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.count = BYTES * 8 // dtype.bitwidth
        super().__init__(f"Lanes({dtype} x {self.count})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return builder.shuffle_vector(vector, vector, mask)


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


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b)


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
_lanewise(operator.sub, 2, ir.IRBuilder.fsub)
_lanewise(operator.mul, 2, ir.IRBuilder.fmul)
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


@_primitive
def load_up_to(_: Any, array: Any, index: Any, stop: Any) -> Any:
    """`load` for a vector without padding: lanes from `stop` on are 0, and are not read."""
    lanes = _LanesType(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = context.get_value_type(lanes)
        address = builder.bitcast(_address(context, builder, signature, args), vector.as_pointer())
        left = _spread(context, builder, builder.sub(args[2], args[1]), types.intp, lanes)
        numbers = ir.Constant(vector, [float(lane) for lane in range(lanes.count)])
        mask = builder.fcmp_ordered("<", numbers, left)
        operands = [address, ir.IntType(32)(4), mask, ir.Constant(vector, None)]
        kind = ir.FunctionType(vector, [operand.type for operand in operands])
        name = f"llvm.masked.load.v{lanes.count}f{lanes.dtype.bitwidth}.p0"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)

    return lanes(array, index, types.intp), emit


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
def is_single(_: Any, lanes_or_array: Any) -> Any:
    """Whether the precision is float32, as a constant."""
    single = lanes_or_array.dtype == types.float32
    return types.boolean(lanes_or_array), lambda context, *_: context.get_constant(
        types.boolean, single
    )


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
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % 64)
