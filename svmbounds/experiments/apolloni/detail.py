"""Figure 4: the share of fits outside the interval against ν, for each way to count the detail."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from svmbounds.bounds import confidence_interval
from svmbounds.experiments.coverage import count_misses
from svmbounds.experiments.runner import StudyRunner

from .settings import FULL_TRIALS, PAPER_DELTA, PAPER_ROWS
from .trials import Fits, Setting, count_dropped, kept, run_trials
from .true_error import exact_error

# Odd hundredths keep ν·m/2 off the integers, where the bias need not be unique.
NUS = (0.01, 0.05, 0.11, 0.21, 0.31, 0.41, 0.51, 0.61, 0.71, 0.81, 0.89)

# A rule's name, and the count and the discount that give its detail.
DETAILS = {
    "support": ("support_vectors", 0),
    "support_less_one": ("support_vectors", 1),
    "free_less_one": ("free_support_vectors", 1),
}


def figure_4_table(
    runner: StudyRunner | None = None, *, delta: float = PAPER_DELTA, trials: int = FULL_TRIALS
) -> pd.DataFrame:
    """Return the misses for each rule and ν, from `trials` fits to lines through the centre.

    The rules are judged on the same fits.
    """
    settings = [Setting(PAPER_ROWS, dimension=2, nu=nu, centred=True) for nu in NUS]
    draws = run_trials(runner, "figure 4", settings, _measure, trials=trials, delta=delta)
    return pd.DataFrame(
        {"delta": delta, "m": PAPER_ROWS, "detail": rule, "nu": nu, **_summarise(at_nu, rule)}
        for rule in DETAILS
        for nu, at_nu in draws.groupby("nu")
    )


def summarise_figure_4(table: pd.DataFrame) -> pd.DataFrame:
    """Leave out the columns that are the same on every row."""
    return table.drop(columns=["delta", "m"])


def _measure(rng: np.random.Generator, fits: Fits, delta: float) -> dict[str, ArrayLike]:
    measured: dict[str, ArrayLike] = {"error": exact_error(fits.surfaces, fits.weights, fits.bias)}
    for rule, (count, discount) in DETAILS.items():
        detail = np.maximum(getattr(fits, count) - discount, 1)
        # (8) does not involve the detail, so the rules share one lower end.
        measured["low"], measured[rule] = confidence_interval(
            fits.setting.m, fits.training_errors, detail, delta
        )
    return measured


def _summarise(draws: pd.DataFrame, rule: str) -> dict[str, float]:
    fits = kept(draws)
    return {
        "mean_error": fits["error"].mean(),
        "mean_high": fits[rule].mean(),
        **count_misses(fits["error"], fits["low"], fits[rule]),
        **count_dropped(draws),
    }
