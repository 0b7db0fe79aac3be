"""Steinwart's Theorems 1 and 2: the error against nu, on problems whose Bayes risk is known."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, ndtr, stdtrit

from svmbounds._core.arrays import Floats
from svmbounds.experiments.blocks import trial_blocks
from svmbounds.experiments.runner import StudyRunner
from svmbounds.svm.estimators import NuSVC
from svmbounds.svm.search.winner import fit_status

SIZES = (100, 400, 1600)
NUS = tuple(round(0.05 * k, 2) for k in range(2, 20))
TRIALS = 20
STATUSES = ("converged", "infeasible", "collapsed", "unconverged")

_QUICK_SIZES = (100, 400)
_QUICK_TRIALS = 3
_FRESH_ROWS = 4000
_FLIPPED = 0.1


@dataclass(frozen=True)
class NoisyProblem:
    """`draw(rng, m)` gives rows, and for each the probability that its label is +1."""

    name: str
    draw: Callable[[np.random.Generator, int], tuple[Floats, Floats]]
    bayes_risk: float
    gamma: float

    def error(self, predicted: NDArray[Any], chance: Floats) -> float:
        """The Bayes risk plus the cost of each departure from the Bayes rule (his Lemma 4).

        Unlike a count of errors on fresh labels, this has no noise from the labels.
        """
        departs = (predicted > 0) != (chance > 0.5)
        return self.bayes_risk + float(np.mean(departs * np.abs(2 * chance - 1)))


def _two_gaussians(rng: np.random.Generator, m: int) -> tuple[Floats, Floats]:
    """Unit Gaussians in the plane, centred on (−1, 0) and (1, 0)."""
    X = rng.normal(size=(m, 2))
    X[:, 0] += rng.choice([-1, 1], size=m)
    return X, expit(2 * X[:, 0])


def _checkerboard(rng: np.random.Generator, m: int) -> tuple[Floats, Floats]:
    """Four by four unit squares, with each label flipped at random."""
    X = rng.uniform(0, 4, size=(m, 2))
    is_white = np.floor(X).sum(axis=1) % 2 == 0
    return X, np.where(is_white, 1 - _FLIPPED, _FLIPPED)


PROBLEMS = (
    NoisyProblem("Two Gaussians", _two_gaussians, bayes_risk=float(ndtr(-1)), gamma=2.0),
    NoisyProblem("Noisy checkerboard", _checkerboard, bayes_risk=_FLIPPED, gamma=4.0),
)


def nu_study(
    runner: StudyRunner, *, trials: int | None = None, quick: bool = False
) -> pd.DataFrame:
    """Return a row for each problem, bias, m and nu.

    It holds the mean error of the converged fits with the half-width of its 95% interval, and
    how many of the `trials` ended in each of `STATUSES`.
    """
    if trials is None:
        trials = _QUICK_TRIALS if quick else TRIALS
    nus = NUS[1::2] if quick else NUS
    blocks = [
        block
        for problem in PROBLEMS
        for m in (_QUICK_SIZES if quick else SIZES)
        for block in trial_blocks(f"{problem.name}/{m}", trials, 4, problem=problem, m=m, nus=nus)
    ]
    fits = runner.run("figure nu", _fit_block, blocks)
    fits = fits.assign(**{status: fits["status"] == status for status in STATUSES})
    points = fits.groupby(["problem", "bayes_risk", "gamma", "bias", "m", "nu"], sort=False)
    table = points.agg(
        error=("error", "mean"),
        half_width=("error", "sem"),
        trials=("status", "size"),
        **{status: (status, "sum") for status in STATUSES},
    ).reset_index()
    table["half_width"] *= stdtrit(table["converged"] - 1, 0.975)
    return table


def _fit_block(
    rng: np.random.Generator, trials: int, problem: NoisyProblem, m: int, nus: Sequence[float]
) -> pd.DataFrame:
    rows = []
    for _ in range(trials):
        X, chance = problem.draw(rng, m)
        y = np.where(rng.random(m) < chance, 1, -1)
        fresh, fresh_chance = problem.draw(rng, _FRESH_ROWS)
        for bias in (True, False):
            for nu in nus:
                model = NuSVC(nu=nu, gamma=problem.gamma, fit_intercept=bias)
                status = fit_status(model, X, y)
                error = np.nan
                if status == "converged":
                    error = problem.error(model.predict(fresh), fresh_chance)
                rows.append({"bias": bias, "nu": nu, "status": status, "error": error})
    return pd.DataFrame(rows).assign(
        problem=problem.name, bayes_risk=problem.bayes_risk, gamma=problem.gamma, m=m
    )
