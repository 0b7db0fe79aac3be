"""Shortcuts on lanes, for choices that need not be exact."""

from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

# Halving a float's bits about halves its logarithm. These restore the exponent's bias.
_ROOT_OFFSETS = {32: 0x5F37642F, 64: 0x5FE6EC85E7DE30DA}


def _define_inverse_root(_: Any, lanes: Any) -> Any:
    """1/√x within 4%, for x > 0, in a tenth of the time of a division."""
    bits = lanes.dtype.bitwidth
    integers = ir.VectorType(ir.IntType(bits), lanes.count)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        halved = builder.lshr(builder.bitcast(args[0], integers), integers([1] * lanes.count))
        offset = integers([_ROOT_OFFSETS[bits]] * lanes.count)
        return builder.bitcast(builder.sub(offset, halved), args[0].type)

    return lanes(lanes), emit


rough_inverse_root: Any = intrinsic(_define_inverse_root)
