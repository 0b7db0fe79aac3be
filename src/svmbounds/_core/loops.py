"""A loop over lanes that compiles quickly."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from .lanes import width


def _by_lanes(_: Any, array: Any, start: Any, stop: Any) -> Any:
    """`range(start, stop, width_of(array))`, which also tells LLVM to keep its function small.

    LLVM would unroll loops that are already vectorised, for half again the time to compile.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.function.attributes.add("optsize")
        loop = context.make_helper(builder, signature.return_type)
        loop.start, loop.stop = args[1:]
        loop.step = context.get_constant(types.int64, width(array.dtype.name))
        return loop._getvalue()

    return types.range_state64_type(array, types.int64, types.int64), emit


by_lanes: Any = intrinsic(_by_lanes)
