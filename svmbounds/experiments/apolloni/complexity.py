"""Figure 3b: the error against support vectors plus training errors, on labels no plane fits."""

import itertools

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from svmbounds.bounds import confidence_interval
from svmbounds.experiments.coverage import count_misses
from svmbounds.experiments.runner import StudyRunner

from .settings import FULL_TRIALS, PAPER_DELTA, PAPER_ROWS
from .trials import Fits, Setting, count_dropped, kept, run_trials, share_out
from .true_error import counted_error

DIMENSIONS = (2, 3, 5, 8)
NUS = (0.05, 0.11, 0.21)


def figure_3b_table(
    runner: StudyRunner | None = None, *, delta: float = PAPER_DELTA, trials: int = FULL_TRIALS
) -> pd.DataFrame:
    """Return a row for each draw labelled by a paraboloid, with at least `trials` fits in all.

    `low` is (8) at the fit's own training errors, and `low_line` at none, as the paper draws it.
    """
    settings = [
        Setting(PAPER_ROWS, dimension, nu, curved=True)
        for dimension, nu in itertools.product(DIMENSIONS, NUS)
    ]
    each = share_out(trials, len(settings))
    draws = run_trials(runner, "figure 3b", settings, _measure, trials=each, delta=delta)
    leading = ["delta", "m", "dimension", "nu"]
    return draws[[*leading, *draws.columns.drop(leading)]]


def summarise_figure_3b(table: pd.DataFrame) -> pd.DataFrame:
    """Give the misses and the dropped draws against each of the two lower ends."""
    fits = kept(table)
    lower_ends = {"(8) at t = 0, as drawn": "low_line", "(8) at each fit's t": "low"}
    return pd.DataFrame(
        {
            "lower_end": name,
            "mean_error": fits["error"].mean(),
            **count_misses(fits["error"], fits[column], fits["high"]),
            "undecided": int(fits["undecided"].sum()),
            **count_dropped(table),
        }
        for name, column in lower_ends.items()
    )


def _measure(rng: np.random.Generator, fits: Fits, delta: float) -> dict[str, ArrayLike]:
    m = fits.setting.m
    low, high = confidence_interval(m, fits.training_errors, fits.support_vectors, delta)
    low_line = confidence_interval(m, 0, 1, delta).low
    counted = counted_error(rng, fits.surfaces, fits.weights, fits.bias, [low_line, low, high])
    return {
        "support_vectors": fits.support_vectors,
        "training_errors": fits.training_errors,
        "error": counted.error,
        "fresh_rows": counted.rows,
        "undecided": counted.undecided.astype(int),
        "low_line": low_line,
        "low": low,
        "high": high,
    }
