"""From the audit's trials to coverage, width and a verdict for each method."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

from svmbounds.experiments.coverage import count_misses

from .scenario import TRIALS

TEST_LEVEL = 0.01
# The test above lets a few too many misses pass, so a full run must also keep within these shares.
STRICT_DELTA, MOST_OUTSIDE, MOST_ABOVE = 0.1, 0.125, 0.075
# With fewer expected errors a ratio of widths says more about discreteness than about the method.
FEWEST_EXPECTED_ERRORS = 10


def summarise(trials: pd.DataFrame) -> pd.DataFrame:
    """Condense the trials into a row for each δ, method and scenario.

    Parameters
    ----------
    trials : DataFrame
        From `run_audit`.

    Returns
    -------
    DataFrame
        `above` counts true errors above the interval and `below` those below it. `no_claim`
        counts the trials in which the method gave no interval or withdrew its `guarantee`.
        `doubted` is the share of the fits whose rows were wrongly said not to look independent.
        `width_ratio` is the mean width over that on as many fresh rows. `under_covers` is true if
        a one-sided binomial test rejects at 1%, Holm-corrected over the scenarios. For a method
        that is not proved it is also true if, in at least 1,000 trials at δ = 0.1, over 12.5%
        miss or over 7.5% lie above a two-sided interval.
    """
    methods = [name.removesuffix(":high") for name in trials if name.endswith(":high")]
    if not methods:
        raise ValueError("Every fit of the audit was refused. Run more trials, or other scenarios.")
    keys = ["delta", "scenario", "half", "rows"]
    table = pd.DataFrame(
        dict(zip(keys, values, strict=True)) | _measure(group, method)
        for values, group in trials.groupby(keys, sort=False)
        for method in methods
        if group[f"{method}:high"].notna().any()
    )
    table["p_value"] = stats.binom.sf(table["outside"] - 1, table["trials"], table["delta"])
    table["under_covers"] = table.groupby(["delta", "method", "guarantee"])["p_value"].transform(
        lambda p_values: multipletests(p_values, TEST_LEVEL, method="holm")[0]
    ) | _breaks_the_limits(table)
    return table


def _breaks_the_limits(table: pd.DataFrame) -> "pd.Series[bool]":
    in_full = table["trials"] + table["refused"] + table["no_claim"] >= TRIALS
    applies = in_full & (table["delta"] == STRICT_DELTA) & (table["guarantee"] != "proved")
    two_sided = table["mean_low"] != 0  # The lower end of a difference is often negative.
    too_often_above = two_sided & (table["above_share"] > MOST_ABOVE)
    return applies & ((table["outside_share"] > MOST_OUTSIDE) | too_often_above)


def _measure(trials: pd.DataFrame, method: str) -> dict[str, Any]:
    columns = ("guarantee", "low", "high", "truth")
    words, low, high, truth = (trials[f"{method}:{column}"] for column in columns)
    given = words[high.notna()]
    guarantee = next(
        (word for word in ("proved", "estimated") if word in set(given)), given.iloc[0]
    )
    claimed = (words == guarantee) & high.notna()
    if guarantee == "proved":
        # A theorem bounds the chance that a claim is made and is false.
        ends = truth.where(claimed, 0), low.where(claimed, 0), high.where(claimed, 1)
        misses = count_misses(*(end[trials.get("with_bounds", True) | claimed] for end in ends))
    else:
        misses = count_misses(truth[claimed], low[claimed], high[claimed])
    widths = (high - low)[claimed]
    of_the_error = trials["fresh-rows:high"] - trials["fresh-rows:low"]
    yardstick = trials.get(f"{method}:fresh_width", of_the_error)[claimed].dropna()
    # A measure with too few events to have a yardstick in most trials gets no ratio.
    is_fair = len(yardstick) > len(widths) / 2 and yardstick.any()
    return {
        "method": method,
        "guarantee": guarantee,
        "refused": int(trials["refused"].sum()),
        "doubted": trials["doubted"].astype(float).mean() if "doubted" in trials else np.nan,
        "no_claim": int((~claimed & words.notna()).sum()),
        **misses,
        "true_error": truth[claimed].mean(),
        "mean_low": low[claimed].mean(),
        "mean_high": high[claimed].mean(),
        "mean_width": widths.mean(),
        "width_ratio": widths[yardstick.index].mean() / yardstick.mean() if is_fair else np.nan,
        "expected_errors": (trials["fresh-rows:truth"] * trials["rows"]).mean(),
    }


def overview(summary: pd.DataFrame) -> pd.DataFrame:
    """Condense what `summarise` gave into a row for each δ, method and guarantee.

    It has the worst shares of misses, and the mean width over the scenarios with at least ten
    expected errors.
    """
    counted = summary["expected_errors"] >= FEWEST_EXPECTED_ERRORS
    summary = summary.assign(width_ratio=summary["width_ratio"].where(counted))
    table = summary.groupby(["delta", "method", "guarantee"], sort=False).agg(
        scenarios=("scenario", "size"),
        under_covered=("under_covers", "sum"),
        trials=("trials", "sum"),
        no_claim=("no_claim", "sum"),
        worst_outside=("outside_share", "max"),
        worst_above=("above_share", "max"),
        worst_below=("below_share", "max"),
        width_ratio=("width_ratio", "mean"),
    )
    order = {method: place for place, method in enumerate(summary["method"].unique())}
    table = table.reset_index().sort_values("method", key=lambda m: m.map(order), kind="stable")
    return table.sort_values("delta", ascending=False, kind="stable", ignore_index=True)
