"""Figure 5: the error of a hard margin and five upper bounds on it, against the dimension."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from svmbounds.bounds import confidence_interval, rademacher_bound, scenario_interval, vc_interval
from svmbounds.bounds.interval import Floats
from svmbounds.experiments.coverage import count_misses
from svmbounds.experiments.runner import StudyRunner

from .settings import FULL_TRIALS, PAPER_DELTA, PAPER_ROWS
from .trials import Fits, Setting, count_dropped, kept, run_trials, share_out
from .true_error import counted_error, exact_error

DIMENSIONS = (2, 3, 4, 5, 7, 10, 12, 15, 17, 20)
BOUNDS = ("algorithmic-inference", "scenario-prior", "scenario", "rademacher", "vc")

# (10) gets every advantage. A large norm B changes no prediction but removes the term 8/γ, and
# each fit takes its best margin in hindsight, without paying for the choice.
_NORM = 1e9
_MARGINS_PER_NORM = 2.0 ** np.arange(-8, 13)


def figure_5_table(
    runner: StudyRunner | None = None, *, delta: float = PAPER_DELTA, trials: int = FULL_TRIALS
) -> pd.DataFrame:
    """Return each bound's mean and misses in each dimension, from at least `trials` fits in all.

    (7) and the two scenario bounds are one-sided. The a priori one is (7) with the dimension + 2 in
    place of the support vectors. (9) has the true VC dimension; it and (10) are not clipped at 1.
    """
    settings = [Setting(PAPER_ROWS, dimension) for dimension in DIMENSIONS]
    each = share_out(trials, len(settings))
    draws = run_trials(runner, "figure 5", settings, _measure, trials=each, delta=delta)
    return pd.DataFrame(
        {"delta": delta, "m": PAPER_ROWS, "bound": name, "dimension": n, **_summarise(at_n, name)}
        for name in BOUNDS
        for n, at_n in draws.groupby("dimension")
    )


def summarise_figure_5(table: pd.DataFrame) -> pd.DataFrame:
    """Leave out the columns that only the drawing needs."""
    return table.drop(columns=["delta", "m", "error_5th_percentile", "error_95th_percentile"])


def best_rademacher_bound(
    X: Floats, y: Floats, weights: Floats, bias: Floats, delta: float
) -> Floats:
    """Return (10) at its best margin, for each of a batch of linear classifiers."""
    # The bias is one more weight, on a feature that is always 1.
    norms = np.sqrt((weights**2).sum(axis=1) + bias**2)
    distances = y * (np.einsum("frn,fn->fr", X, weights) + bias[:, None]) / norms[:, None]
    m = y.shape[1]
    trace = (X**2).sum(axis=(1, 2)) + m
    losses = [(1 - distances / margin).clip(0, 1).mean(axis=1) for margin in _MARGINS_PER_NORM]
    margins = _NORM * _MARGINS_PER_NORM[:, None]
    best: Floats = np.min(rademacher_bound(m, losses, trace, _NORM, margins, delta, clip=False), 0)
    return best


def _measure(rng: np.random.Generator, fits: Fits, delta: float) -> dict[str, ArrayLike]:
    m, t, dimension = fits.setting.m, fits.training_errors, fits.setting.dimension
    paper = confidence_interval(m, t, fits.support_vectors, delta, alternative="less").high
    prior = confidence_interval(m, t, dimension + 2, delta, alternative="less").high
    scenario = scenario_interval(m, fits.margin_rows, delta, alternative="less").high
    rademacher = best_rademacher_bound(fits.X, fits.y, fits.weights, fits.bias, delta)
    vc = vc_interval(m, t, dimension + 1, delta, clip=False).high
    bounds = dict(zip(BOUNDS, (paper, prior, scenario, rademacher, vc), strict=True))
    if dimension == 2:
        error = exact_error(fits.surfaces, fits.weights, fits.bias)
        undecided = np.zeros(len(error), dtype=bool)
    else:
        limits = [np.minimum(bound, 1) for bound in bounds.values()]
        error, _, undecided = counted_error(rng, fits.surfaces, fits.weights, fits.bias, limits)
    return {"error": error, "undecided": undecided.astype(int), **bounds}


def _summarise(draws: pd.DataFrame, bound: str) -> dict[str, float]:
    fits = kept(draws)
    misses = count_misses(fits["error"], 0, fits[bound])
    return {
        "mean_error": fits["error"].mean(),
        "error_5th_percentile": fits["error"].quantile(0.05),
        "error_95th_percentile": fits["error"].quantile(0.95),
        "mean_bound": fits[bound].mean(),
        "least_bound": fits[bound].min(),
        # An upper bound has no miss below.
        **{name: value for name, value in misses.items() if name.startswith(("trials", "above"))},
        "undecided": int(fits["undecided"].sum()),
        **count_dropped(draws),
    }
