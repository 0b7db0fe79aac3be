"""Intervals in words, rounded outwards so that what is printed claims no more than was found."""

import math
from collections.abc import Callable

_MOST_DECIMALS = 12


def percent(value: float, rounding: Callable[[float], float] = round) -> str:
    """Write a fraction as a percentage with one decimal, or two significant digits if it is small.

    >>> percent(0.1234), percent(0.1234, math.ceil), percent(0.0000123), percent(0)
    ('12.3%', '12.4%', '0.0012%', '0%')
    >>> percent(0.9996, math.floor), percent(0.9996, math.ceil)
    ('99.9%', '100%')
    """
    if value in (0, 1):
        return f"{value:.0%}"
    decimals = min(max(1, -1 - math.floor(math.log10(value))), _MOST_DECIMALS)
    # The inner rounding keeps 0.07, which is stored a little high, from going up to 7.1%.
    digits = rounding(max(round(100 * value * 10**decimals, 9), 1e-9))
    shown = digits / 10**decimals
    return f"{shown:.{0 if shown in (0, 100) else decimals}f}%"


def confidence(delta: float) -> str:
    """Write 1 - delta as a percentage, or as that difference where it would take many nines.

    >>> confidence(0.05), confidence(0.001), confidence(1e-12)
    ('95%', '99.9%', '1 - 1e-12')
    """
    return f"{100 * (1 - delta):.10g}%" if delta >= 1e-6 else f"1 - {delta:g}"


def describe(low: float | None, high: float | None) -> str:
    """Word an interval, an upper bound, or the lack of one.

    >>> describe(0.0211, 0.0841), describe(0, 0.3), describe(0.94, 1)
    ('2.1% to 8.5%', 'at most 30.0%', '94.0% to 100%')
    >>> describe(0, 1), describe(None, None)
    ('vacuous (100%)', 'does not apply')
    """
    if low is None or high is None:
        return "does not apply"
    if low <= 0 and high >= 1:
        return "vacuous (100%)"
    upper = percent(min(high, 1), math.ceil)
    return f"{percent(low, math.floor)} to {upper}" if low > 0 else f"at most {upper}"
