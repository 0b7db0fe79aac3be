"""Vectorised powers, and an exponential that can subtract 1 without losing digits."""

import math

from .arrays import Floats, Reals
from .jit import compiled, helper
from .lanes import (
    Lanes,
    filled,
    is_single,
    load,
    low_bits_as_exponent,
    maximum,
    minimum,
    polynomial,
    store,
    width_of,
)

LOG2_E = 1 / math.log(2)
# Adding one of these rounds to a whole number and leaves it, biased, in the lowest bits.
_ROUNDER_32, _ROUNDER_64 = 1.5 * 2**23 + 127, 1.5 * 2**52 + 1023
# Smaller results are negligible, and their products would be slow subnormal numbers.
_LOWEST_32, _LOWEST_64 = -60.0, -860.0
_LARGEST_LOG2_ODDS = 860.0  # A sum of such odds stays within float64.
# Horner coefficients of (2**r - 1) / r for |r| <= 1/2, interpolated at Chebyshev nodes.
_SERIES_32 = (
    0.0001545316294512069,
    0.0013390863364671234,
    0.009618082557277852,
    0.05550357114219078,
    0.24022650760568126,
    0.6931471880262288,
)
_SERIES_64 = (
    4.4549605981865186e-10,
    7.072585949269223e-09,
    1.0178062445845774e-07,
    1.321544258792169e-06,
    1.525273382983612e-05,
    0.0001540353044173605,
    0.0013333558146416936,
    0.009618129107606888,
    0.0555041086648216,
    0.24022650695910097,
    0.6931471805599453,
)


@helper
def exp2_minus(x: Lanes, shift: float) -> Lanes:
    """2**x - shift, for any x whose power does not overflow."""
    x = maximum(x, _LOWEST_32 if is_single(x) else _LOWEST_64)
    rounder = _ROUNDER_32 if is_single(x) else _ROUNDER_64
    rounded = x + rounder
    r = x - (rounded - rounder)
    series = polynomial(r, _SERIES_32) if is_single(x) else polynomial(r, _SERIES_64)
    power = low_bits_as_exponent(rounded)
    return series * r * power + (power - shift)


@helper
def odds_of(log_odds: Lanes) -> Lanes:
    return exp2_minus(minimum(log_odds * LOG2_E, _LARGEST_LOG2_ODDS), 0.0)


@compiled
def exponentiate(out: Reals, values: Reals, scale: float, shift: float) -> None:
    """out = exp(scale * values) - shift. `out` has a padded width, and may be the smaller."""
    scale *= LOG2_E
    for row in range(out.shape[0]):
        for column in range(0, out.shape[1], width_of(values)):
            store(out, (row, column), exp2_minus(load(values, (row, column)) * scale, shift))


@compiled
def raise_to_power(values: Floats, scale: float, offset: float, degree: int) -> None:
    """values = (scale * values + offset) ** degree, for a matrix of padded width."""
    for row in range(values.shape[0]):
        for column in range(0, values.shape[1], width_of(values)):
            base, power = load(values, (row, column)) * scale + offset, filled(values, 1.0)
            for _ in range(degree):
                power = power * base
            store(values, (row, column), power)
