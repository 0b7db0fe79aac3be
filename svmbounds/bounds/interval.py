"""What the bounds return."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Alternative = Literal["two-sided", "less", "greater"]

# A float for scalar arguments and an array otherwise. A union would make every caller narrow it.
FloatOrArray = Any


class Interval(NamedTuple):
    """The two ends, `low` and `high`, of an interval: floats, or arrays of one shape."""

    low: FloatOrArray
    high: FloatOrArray


def unwrap(values: Floats) -> FloatOrArray:
    """Give a plain float in place of an array without axes."""
    return float(values) if values.ndim == 0 else values
