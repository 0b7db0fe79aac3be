"""A vectorised exponential that can subtract 1 without losing digits."""

import math

from .arrays import Reals
from .jit import compiled, helper
from .lanes import Lanes, is_single, load, low_bits_as_exponent, maximum, store, width_of

_LOG2_E = 1 / math.log(2)
# ln 2 in two parts; the first is short enough for its multiples to be exact.
_LN2_HIGH, _LN2_LOW = 0.693147180369123816490, 1.90821492927058770002e-10
# Adding one of these rounds to a whole number and leaves it, biased, in the lowest bits.
_ROUNDER_32, _ROUNDER_64 = 1.5 * 2**23 + 127, 1.5 * 2**52 + 1023
# Smaller results are negligible, and their products would be slow subnormal numbers.
_LOWEST_32, _LOWEST_64 = -40.0, -600.0
# Horner coefficients of (exp(r) - 1 - r) / r² for |r| <= ln(2) / 2, interpolated at
# Chebyshev nodes.
_SERIES_32 = (
    0.0013926183587713494,
    0.008363179052722578,
    0.041666554617204574,
    0.16666576989698775,
    0.5,
)
_SERIES_64 = (
    2.510038549551032e-08,
    2.7620088445409746e-07,
    2.7557268459997064e-06,
    2.4801521295954376e-05,
    0.00019841269863053618,
    0.0013888888917213717,
    0.008333333333330062,
    0.04166666666662413,
    0.16666666666666669,
    0.5000000000000001,
)


@helper
def exp_minus(x: Lanes, shift: float) -> Lanes:
    """exp(x) - shift, for x below 88 in float32 and 709 in float64."""
    if is_single(x):
        x = maximum(x, _LOWEST_32)
        rounded = x * _LOG2_E + _ROUNDER_32
        r = x - (rounded - _ROUNDER_32) * (_LN2_HIGH + _LN2_LOW)
        series = r * _SERIES_32[0] + _SERIES_32[1]
        for term in range(2, len(_SERIES_32)):
            series = series * r + _SERIES_32[term]
    else:
        x = maximum(x, _LOWEST_64)
        rounded = x * _LOG2_E + _ROUNDER_64
        n = rounded - _ROUNDER_64
        r = x - n * _LN2_HIGH - n * _LN2_LOW
        series = r * _SERIES_64[0] + _SERIES_64[1]
        for term in range(2, len(_SERIES_64)):
            series = series * r + _SERIES_64[term]
    power_of_two = low_bits_as_exponent(rounded)
    return (series * r * r + r) * power_of_two + (power_of_two - shift)


@compiled
def exponentiate(out: Reals, values: Reals, scale: float, shift: float) -> None:
    """out = exp(scale * values) - shift, for matrices of padded width."""
    for row in range(values.shape[0]):
        for column in range(0, values.shape[1], width_of(values)):
            store(out, (row, column), exp_minus(load(values, (row, column)) * scale, shift))
