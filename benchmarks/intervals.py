"""Time `confidence_interval` beside statsmodels' exact binomial interval.

    python benchmarks/intervals.py

Exits with status 1 if a scalar call is slower than statsmodels', or 100,000 intervals take more
than twice as long.
"""

import sys
import time
import timeit
from collections.abc import Callable

import numpy as np
from statsmodels.stats.proportion import proportion_confint

from svmbounds import confidence_interval

ROUNDS = 7


def seconds(calls: list[Callable[[], object]], number: int) -> np.ndarray:
    """Give each call's best processor time over interleaved rounds."""
    rounds = [
        [timeit.timeit(call, number=number, timer=time.process_time) for call in calls]
        for _ in range(ROUNDS)
    ]
    return np.min(rounds, axis=0) / number


def compare(name: str, m, t, d, number: int, limit: float) -> bool:
    ours, theirs = seconds(
        [lambda: confidence_interval(m, t, d), lambda: proportion_confint(t, m, method="beta")],
        number,
    )
    print(
        f"{name:32} ours {1e3 * ours:8.3f} ms   statsmodels {1e3 * theirs:8.3f} ms   "
        f"ratio {ours / theirs:.2f} (at most {limit:g})"
    )
    return ours <= limit * theirs


def main() -> None:
    rng = np.random.default_rng(0)
    m = rng.integers(50, 10_000, size=100_000)
    t, d = rng.binomial(m, rng.uniform(0, 0.2, m.size)), 1 + rng.binomial(m, 0.1)
    met = [
        compare("one interval", 1000, 2, 12, number=500, limit=1),
        compare("100,000, m up to 10,000", m, t, d, number=1, limit=2),
        compare("100,000, m up to 1,000,000,000", m * 100_000, t, d, number=1, limit=2),
    ]
    sys.exit(0 if all(met) else 1)


if __name__ == "__main__":
    main()
