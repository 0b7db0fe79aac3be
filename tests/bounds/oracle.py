"""The bounds' defining sums in 50-digit arithmetic. Nothing here uses SciPy."""

from pathlib import Path

import mpmath
import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

mp = mpmath.mp.clone()
mp.dps = 50

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
deltas = st.floats(-12, -0.302).map(lambda exponent: 10.0**exponent)


def sizes(largest_exponent):
    return st.floats(0, largest_exponent).map(lambda exponent: round(10**exponent))


def reference(name):
    return np.genfromtxt(Path(__file__).parent / "reference" / name, delimiter=",", names=True)


def probability(n, k, p):
    p = mp.mpf(p)
    return mp.binomial(n, k) * p**k * (1 - p) ** (n - k)


def at_least(n, k, p):
    if k > n:
        return mp.mpf(0)
    return _sum_outwards(n, k, p, step=1) if k > n * p else 1 - at_most(n, k - 1, p)


def at_most(n, k, p):
    if k < 0:
        return mp.mpf(0)
    return _sum_outwards(n, k, p, step=-1) if k <= n * p else 1 - at_least(n, k + 1, p)


def _sum_outwards(n, k, p, step):
    odds = mp.mpf(p) / (1 - mp.mpf(p))
    total = term = probability(n, k, p)
    while 0 <= k + step <= n and term > total * 1e-25:
        term *= odds * (n - k) / (k + 1) if step > 0 else k / (odds * (n - k + 1))
        total += term
        k += step
    return total


def is_root(function, value, tolerance):
    """Whether `function` changes sign within a relative `tolerance` of `value`."""
    below = mp.mpf(value) * (1 - mp.mpf(tolerance))
    above = min(mp.mpf(value) * (1 + mp.mpf(tolerance)), 1 - mp.mpf(10) ** -40)
    return function(below) * function(above) < 0
