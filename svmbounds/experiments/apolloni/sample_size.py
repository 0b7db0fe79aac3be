"""Figure 3a: the error against the sample size, for hard margins with three support vectors."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from svmbounds.bounds import confidence_interval, vc_interval
from svmbounds.experiments.coverage import count_misses
from svmbounds.experiments.runner import StudyRunner

from .settings import FULL_TRIALS, PAPER_DELTA
from .trials import OTHER_SUPPORT, Fits, Setting, count_dropped, kept, run_trials, share_out
from .true_error import exact_error

SAMPLE_SIZES = (10, 20, 50, 100, 200, 500, 1000)
SUPPORT_VECTORS = 3


def figure_3a_table(
    runner: StudyRunner | None = None, *, delta: float = PAPER_DELTA, trials: int = FULL_TRIALS
) -> pd.DataFrame:
    """Return a row for each draw of lines in the square, with at least `trials` fits in all."""
    settings = [Setting(m, dimension=2, support_vectors=SUPPORT_VECTORS) for m in SAMPLE_SIZES]
    each = share_out(trials, len(settings))
    draws = run_trials(runner, "figure 3a", settings, _measure, trials=each, delta=delta)
    return draws[["delta", "m", "outcome", "error", "low", "high"]]


def summarise_figure_3a(table: pd.DataFrame) -> pd.DataFrame:
    """Give the mean error, the misses and the dropped draws for each `m`, and over all."""
    rows = [
        {"m": m, **_summarise(draws), **_compare_widths(m, kept(draws).iloc[0])}
        for m, draws in table.groupby("m")
    ]
    return pd.DataFrame([*rows, {"m": "all", **_summarise(table)}])


def _measure(rng: np.random.Generator, fits: Fits, delta: float) -> dict[str, ArrayLike]:
    low, high = confidence_interval(
        fits.setting.m, fits.training_errors, fits.support_vectors, delta
    )
    return {"error": exact_error(fits.surfaces, fits.weights, fits.bias), "low": low, "high": high}


def _summarise(draws: pd.DataFrame) -> dict[str, float]:
    fits = kept(draws)
    return {
        "mean_error": fits["error"].mean(),
        **count_misses(fits["error"], fits["low"], fits["high"]),
        **count_dropped(draws),
        OTHER_SUPPORT: int((draws["outcome"] == OTHER_SUPPORT).sum()),
    }


def _compare_widths(m: int, fit: pd.Series) -> dict[str, float]:
    """A hard margin makes no training error, so one fit's interval is that of all at its `m`."""
    vc_low, vc_high = vc_interval(m, 0, SUPPORT_VECTORS, fit["delta"])
    ratio = (vc_high - vc_low) / (fit["high"] - fit["low"])
    return {"low": fit["low"], "high": fit["high"], "vc_clipped_ratio": ratio}
