import numpy as np
import pytest
from hypothesis import example, given, settings
from scipy import optimize, stats

from svmbounds import compression_bound, holdout_interval, pac_bayes_bound, scenario_interval
from tests.bounds.oracle import (
    at_least,
    at_most,
    deltas,
    is_root,
    mp,
    probability,
    reference,
    seeded,
    sizes,
)


def test_scenario_matches_the_reference():
    rows = reference("scenario.csv")
    low, high = scenario_interval(rows["m"], rows["k"], rows["delta"])
    one_sided = scenario_interval(rows["m"], rows["k"], rows["delta"], alternative="less")
    np.testing.assert_allclose(low, rows["low"], rtol=1e-9)
    np.testing.assert_allclose(high, rows["high"], rtol=1e-9)
    np.testing.assert_allclose(one_sided.high, rows["high_one_sided"], rtol=1e-9)
    assert not one_sided.low.any()


@settings(seeded, max_examples=25)
@given(sizes(7), sizes(5), deltas)
@example(10**7, 1, 0.05)
@example(10**7, 12, 1e-12)
@example(10**7, 3 * 10**6, 0.05)
def test_scenario_solves_its_equations(m, k, delta):
    k = (k - 1) % m

    def one_sided(risk):
        return delta * at_least(m, k + 1, risk) - m * risk * probability(m, k, risk)

    def two_sided(risk):
        left = delta / 3 * at_least(m, k + 1, risk) + delta / 6 * at_least(4 * m + 1, k + 1, risk)
        return left - (1 + mp.mpf(delta) / (6 * m)) * m * risk * probability(m, k, risk)

    low, high = scenario_interval(m, k, delta)
    assert low <= k / m < high
    assert is_root(one_sided, scenario_interval(m, k, delta, alternative="less").high, 1e-9)
    assert is_root(two_sided, high, 1e-9)
    assert is_root(two_sided, low, 1e-9) if low else two_sided(mp.mpf(1e-30)) < 0


def test_compression_matches_the_reference():
    rows = reference("compression.csv")
    bound = compression_bound(rows["m"], rows["k"], rows["t"], rows["delta"])
    np.testing.assert_allclose(bound, rows["high"], rtol=1e-9)


@settings(seeded, max_examples=40)
@given(sizes(7), sizes(7), sizes(7), deltas)
@example(10**7, 12, 1, 0.05)
@example(10**7, 3 * 10**6, 10**6, 1e-12)
@example(10**7, 52, 10**6, 0.05)  # Just where the tail starts to underflow.
def test_compression_solves_its_equation(m, k, t, delta):
    k = (k - 1) % m
    t = (t - 1) % (m - k)
    tail = delta / (m * mp.binomial(m, k))
    bound = compression_bound(m, k, t, delta)
    assert bound == 1 or is_root(lambda p: at_most(m - k, t, p) - tail, bound, 1e-9)
    assert bound < 1 or at_most(m - k, t, 1 - 1e-9) > tail


def test_a_count_of_every_row_says_nothing():
    assert compression_bound(10, [10, 6], [0, 4]).tolist() == [1, 1]
    assert scenario_interval(10, 10, alternative="less").high == 1


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
@pytest.mark.parametrize(("n", "errors"), [(1, 0), (1, 1), (30, 0), (30, 30), (200, 9)])
def test_holdout_is_the_exact_binomial_interval(n, errors, alternative):
    exact = stats.binomtest(errors, n, alternative=alternative).proportion_ci(0.9)
    assert holdout_interval(n, errors, 0.1, alternative=alternative) == pytest.approx(exact)


def test_holdout_covers_every_error_rate():
    low, high = holdout_interval(40, np.arange(41), 0.1)
    for error in np.linspace(0.001, 0.999, 200):
        chances = stats.binom.pmf(np.arange(41), 40, error)
        assert chances[high < error].sum() <= 0.05
        assert chances[low > error].sum() <= 0.05


def naive_pac_bayes(margins, counts, delta):
    m = sum(counts)

    def bound(mu):
        seen = np.average(stats.norm.cdf(-mu * np.array(margins)), weights=counts)
        budget = (mu**2 / 2 + np.log((m + 1) / delta)) / m
        return 2 * optimize.brentq(
            lambda q: stats.entropy([seen, 1 - seen], [q, 1 - q]) - budget, seen, 0.999, xtol=1e-16
        )

    return optimize.minimize_scalar(bound, bounds=(0.5, 30), options={"xatol": 1e-8}).fun


@pytest.mark.parametrize("counts", [(990, 0, 10), (300, 200, 20), (50_000, 10_000, 500)])
def test_pac_bayes_matches_a_naive_minimisation(counts):
    margins = (0.5, 0.2, -0.1)
    bound = pac_bayes_bound(np.repeat(margins, counts), 0.05)
    assert bound == pytest.approx(naive_pac_bayes(margins, counts, 0.05), rel=1e-9)


def test_pac_bayes_broadcasts_and_says_nothing_without_a_margin():
    margins = np.array([[0.5] * 100, [0.0] * 100])
    bounds = pac_bayes_bound(margins, [[0.1], [0.01]])
    assert bounds[:, 0] == pytest.approx([pac_bayes_bound(margins[0], d) for d in (0.1, 0.01)])
    assert bounds[:, 1].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("k", lambda: scenario_interval(10, 11)),
        ("alternative", lambda: scenario_interval(10, 1, alternative="greater")),
        ("k", lambda: compression_bound(10, 11, 0)),
        ("t", lambda: compression_bound(10, 1, 0.5)),
        ("errors", lambda: holdout_interval(10, 11)),
        ("n", lambda: holdout_interval(0, 0)),
        ("margins", lambda: pac_bayes_bound([])),
        ("margins", lambda: pac_bayes_bound([0.1, np.nan])),
        ("margins", lambda: pac_bayes_bound([0.1, 3.0])),
    ],
)
def test_a_bad_argument_is_named(name, call):
    with pytest.raises(ValueError, match=f"^{name} must"):
        call()
