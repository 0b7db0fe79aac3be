"""A SIMD value for compiled code: `Lanes` of floats that take the arithmetic operators.

LLVM's own vectoriser keeps no sums in registers across a matrix product and gives up on an
arg-min. With explicit vectors the hot loops still read like scalar code, serve float32 and
float64 alike, and are lowered by LLVM to AVX-512, AVX2 or NEON.

Nothing here checks bounds: callers pad their arrays to a multiple of `width`.
"""

from .arithmetic import largest, maximum, minimum, polynomial, smallest, total, where_less
from .bits import first_less, low_bits_as_exponent, magnitude, rough_inverse_root
from .memory import (
    aligned_empty,
    broadcast,
    load,
    load_half,
    load_up_to,
    prefetch,
    prefetch_lanes,
    scratch,
    store,
    store_up_to,
    transpose_rows,
    transpose_square,
    widened,
)
from .vector import (
    Lanes,
    by_lanes,
    filled,
    half_zeros,
    is_single,
    lane_numbers,
    width,
    width_of,
)

__all__ = [
    "Lanes",
    "aligned_empty",
    "broadcast",
    "by_lanes",
    "filled",
    "first_less",
    "half_zeros",
    "is_single",
    "lane_numbers",
    "largest",
    "load",
    "load_half",
    "load_up_to",
    "low_bits_as_exponent",
    "magnitude",
    "maximum",
    "minimum",
    "polynomial",
    "prefetch",
    "prefetch_lanes",
    "rough_inverse_root",
    "scratch",
    "smallest",
    "store",
    "store_up_to",
    "total",
    "transpose_rows",
    "transpose_square",
    "where_less",
    "widened",
    "width",
    "width_of",
]
