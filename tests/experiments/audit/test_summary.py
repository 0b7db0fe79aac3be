import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB

from svmbounds.certification.resampling.cross_validation import cross_validate
from svmbounds.certification.resampling.workers import Workers
from svmbounds.certification.sample import Sample
from svmbounds.experiments.audit import broken_promises, choose_scenarios, overview, summarise
from svmbounds.experiments.audit.rivals import rival_intervals
from tests.certification.data import blobs


def trials(scenario="a", guarantee="estimated", above=0, below=0, covered=100, refused=0, rows=100):
    truths = [0.5] * above + [0.0] * below + [0.2] * covered
    claims = {"guarantee": guarantee, "low": 0.1, "high": 0.4, "truth": truths}
    fresh = {"guarantee": "yardstick", "low": 0.0, "high": 0.6, "truth": truths}
    made = pd.DataFrame(
        {f"tested:{name}": value for name, value in claims.items()}
        | {f"fresh-rows:{name}": value for name, value in fresh.items()}
    )
    table = pd.concat([made.assign(refused=False), pd.DataFrame({"refused": [True] * refused})])
    table = table.astype({"refused": bool})
    return table.assign(scenario=scenario, half="choose", rows=rows, delta=0.1)


def measured(*tables):
    return summarise(pd.concat(tables, ignore_index=True)).query("method == 'tested'")


def test_misses_are_counted_on_each_side():
    row = measured(trials(above=3, below=7, covered=90)).iloc[0]
    assert (row["trials"], row["above"], row["below"]) == (100, 3, 7)
    assert row["width_ratio"] == pytest.approx(0.5)
    assert row["p_value"] == pytest.approx(stats.binomtest(10, 100, 0.1, "greater").pvalue)


@pytest.mark.parametrize(("guarantee", "counted"), [("proved", 140), ("estimated", 100)])
def test_refused_fits_count_as_trials_only_for_a_proved_row(guarantee, counted):
    row = measured(trials(guarantee=guarantee, refused=40)).iloc[0]
    assert (row["trials"], row["refused"], row["outside"]) == (counted, 40, 0)


def test_the_verdict_is_holm_corrected_over_the_scenarios():
    borderline = trials(above=19, covered=81)  # p = 0.0046
    assert "tested (estimated) under-covers on a" in broken_promises(measured(borderline))[0]
    assert not measured(borderline, trials("b"), trials("c"))["under_covers"].any()


@pytest.mark.parametrize(
    ("low", "above", "below", "fails"),
    [
        (0.1, 75, 50, False),
        (0.1, 75, 51, True),
        (0.1, 76, 0, True),
        pytest.param(-0.1, 76, 0, True, id="a difference"),
        pytest.param(0.0, 76, 0, False, id="an upper bound"),
    ],
)
def test_a_full_run_keeps_within_the_limits(low, above, below, fails):
    run = trials(above=above, below=below, covered=1000 - above - below)
    # Among a hundred scenarios the Holm-corrected test rejects none of these.
    others = [trials(f"other-{number}", covered=1) for number in range(100)]
    verdicts = measured(run.assign(**{"tested:low": low}), *others)["under_covers"]
    assert verdicts.tolist() == [fails, *[False] * 100]


def test_the_mean_width_leaves_out_scenarios_with_few_errors():
    few = trials("few", rows=10).assign(**{"tested:high": 0.7})
    assert overview(measured(trials(), few))["width_ratio"].item() == pytest.approx(0.5)


def test_the_habits_are_the_textbook_ones():
    X, y = blobs(distance=1.5)
    rng = np.random.default_rng(0)
    outcome = cross_validate(GaussianNB(), Sample.checked(X, y), rng, Workers(), nested=False)
    deals = map(PredefinedSplit, outcome.out_of_fold.folds)
    errors = 1 - np.array([cross_val_score(GaussianNB(), X, y, cv=deal) for deal in deals])
    rivals = rival_intervals(outcome, 0.05)
    plain = stats.norm.interval(0.95, errors[0].mean(), stats.sem(errors[0]))
    corrected = stats.t.interval(
        0.95, 29, errors.mean(), errors.std(ddof=1) * (1 / 30 + 1 / 9) ** 0.5
    )
    assert rivals["standard-errors"] == pytest.approx(plain)
    assert rivals["corrected-t"] == pytest.approx(corrected)


def test_scenarios_keep_their_half_when_others_are_left_out():
    halves = {scenario.name: scenario.half for scenario in choose_scenarios()}
    assert [(s.name, s.half) for s in choose_scenarios(patterns=["wide-*"])] == [
        (name, halves[name]) for name in ("wide-50", "wide-100")
    ]
