"""The one root-finder behind every bound."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .interval import Floats

RELATIVE_TOLERANCE = 1e-12


def find_root(
    rising: Callable[..., Floats],
    *arguments: Floats,
    low: ArrayLike = 0.0,
    high: ArrayLike = 1.0,
    guess: Floats | None = None,
) -> Floats:
    """Find, element by element, where `rising(x, *arguments)` turns from negative to positive.

    The arguments share one shape, and 0 <= low <= high. Without a change of sign the result is
    within the tolerance of `low` or of `high`. A `guess` is never trusted: it is kept only where
    the sign changes within the tolerance of it.
    """
    if guess is None:
        return _bisect(rising, arguments, low, high)

    below = guess * (1 - RELATIVE_TOLERANCE)
    above = np.minimum(guess * (1 + RELATIVE_TOLERANCE), high)
    bracketed = (rising(below, *arguments) <= 0) & (rising(above, *arguments) >= 0)
    if bracketed.all():
        return guess

    root, wrong = np.array(guess), ~bracketed
    low, high, *remaining = (np.broadcast_to(a, root.shape)[wrong] for a in (low, high, *arguments))
    root[wrong] = _bisect(rising, tuple(remaining), low, high)
    return root


def _bisect(
    rising: Callable[..., Floats], arguments: tuple[Floats, ...], low: ArrayLike, high: ArrayLike
) -> Floats:
    # Non-negative floats sort as their bit patterns do. Halving the patterns reaches a relative
    # tolerance in the same number of steps whether the root is 0.5 or 1e-300.
    shape = arguments[0].shape
    left = np.full(shape, low, dtype=np.float64).view(np.int64)
    right = np.full(shape, high, dtype=np.float64).view(np.int64)
    patterns_within_tolerance = int(RELATIVE_TOLERANCE / np.finfo(np.float64).eps) // 16
    while (unsettled := right - left > patterns_within_tolerance).any():
        middle = np.asarray(left + (right - left) // 2)
        negative = rising(middle.view(np.float64), *arguments) < 0
        left = np.where(unsettled & negative, middle, left)
        right = np.where(unsettled & ~negative, middle, right)
    return right.view(np.float64)
