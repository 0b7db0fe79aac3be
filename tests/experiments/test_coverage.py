import math

import pytest
from scipy.stats import binomtest

from svmbounds.experiments.coverage import count_misses, share_interval


@pytest.mark.parametrize(("count", "trials"), [(1, 10), (350, 10_000), (999, 1000), (999, 10_089)])
def test_error_bars_agree_with_scipy(count, trials):
    expected = binomtest(count, trials).proportion_ci(0.95, method="wilson")
    assert share_interval(count, trials) == pytest.approx(expected)


def test_a_share_of_none_or_all_lies_within_its_error_bar():
    for trials in range(1, 200):
        assert share_interval(0, trials)[0] == 0
        assert share_interval(trials, trials)[1] == 1


def test_sides_are_kept_apart_and_the_ends_belong_to_the_interval():
    misses = count_misses([0.1, 0.2, 0.3, 0.4, 0.5], low=0.2, high=[0.3] * 5)
    assert [misses[name] for name in ("trials", "above", "below", "outside")] == [5, 2, 1, 3]
    assert (misses["below_share_low"], misses["below_share_high"]) == share_interval(1, 5)


def test_no_trials_give_no_share():
    misses = count_misses([], [], [])
    assert misses["trials"] == 0
    assert math.isnan(misses["outside_share_high"])


def test_a_missing_value_is_not_counted_as_covered():
    with pytest.raises(ValueError, match="NaN"):
        count_misses([0.1, 0.2], 0, [0.3, math.nan])
