import subprocess
import sys

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from svmbounds import confidence_interval
from tests.bounds.oracle import at_least, at_most, deltas, is_root, reference, seeded, sizes


def test_matches_the_sums_in_high_precision():
    rows = reference("paper-interval.csv")
    low, high = confidence_interval(rows["m"], rows["t"], rows["d"], rows["delta"])
    np.testing.assert_allclose(low, rows["low"], rtol=1e-10)
    np.testing.assert_allclose(high, rows["high"], rtol=1e-10)


@seeded
@given(sizes(9), sizes(6), sizes(6), deltas)
@example(10090, 401, 600, 0.05)  # SciPy's inverse gives 0.2508 for 0.1050.
@example(10**8, 1000, 1, 0.05)
@example(10**9, 1, 1, 0.5)
@example(10**9, 8, 13, 0.1)  # 1 - betainc is off by 5e-9 here.
@example(10**9, 10**7, 10**5, 1e-12)
def test_both_ends_solve_their_equations(m, t, d, delta):
    t = (t - 1) % m
    d = 1 + (d - 1) % (m - t)
    low, high = confidence_interval(m, t, d, delta)
    assert is_root(lambda p: at_least(m, t + 1, p) - delta / 2, low, 1e-10)
    assert is_root(lambda p: at_most(m, d + t - 1, p) - delta / 2, high, 1e-10)


@seeded
@given(sizes(9), st.floats(0, 1), sizes(4), deltas)
def test_one_side_takes_all_of_delta(m, share, d, delta):
    t = int(share * m)
    both = confidence_interval(m, t, d, delta)
    assert confidence_interval(m, t, d, delta / 2, alternative="less") == (0, both.high)
    assert confidence_interval(m, t, d, delta / 2, alternative="greater") == (both.low, 1)


def test_edges():
    assert confidence_interval(10, 4, 7).high == 1
    assert confidence_interval(10, 10, 1) == (1, 1)
    assert confidence_interval(10, 0, 1).low > 0


def test_arrays_broadcast_and_agree_with_scalars():
    m, d = np.array([[10090], [20000]]), np.array([1, 600, 30000])
    low, high = confidence_interval(m, 400, d)
    assert low.shape == high.shape == (2, 3)
    for i, j in np.ndindex(2, 3):
        assert (low[i, j], high[i, j]) == confidence_interval(m[i, 0], 400, d[j])
    assert type(confidence_interval(10, 1, 1).high) is float
    assert confidence_interval([], 0, 1).high.shape == (0,)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[(name, bad) for name in "mtd" for bad in (-1, 2.5, np.nan, np.inf, "3", None, [1, -1])],
        *[("delta", bad) for bad in (0, 1, -0.1, 95, np.nan)],
        ("m", 0),
        ("m", 10**400),
        ("t", 101),
        ("d", 0),
        ("alternative", "upper"),
    ],
)
def test_a_bad_argument_is_named(name, value):
    with pytest.raises(ValueError, match=f"^{name} must"):
        confidence_interval(**{"m": 100, "t": 1, "d": 3, name: value})


def test_shapes_that_do_not_broadcast_are_named():
    with pytest.raises(ValueError, match=r"m has shape \(2,\), t has shape \(3,\)"):
        confidence_interval([10, 20], [1, 2, 3], 1)


def test_a_confidence_level_in_place_of_delta_warns_at_the_call():
    with pytest.warns(UserWarning, match="confidence level.*delta=0.05") as caught:
        confidence_interval(100, 1, 3, 0.95)
    assert caught[0].filename == __file__


def test_a_first_interval_loads_nothing_heavy():
    script = (
        "import sys, svmbounds; svmbounds.confidence_interval(1000, 2, 12);"
        "heavy = {'numba', 'sklearn', 'pandas', 'matplotlib', 'scipy.stats'};"
        "print(heavy & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.strip() == "set()"
