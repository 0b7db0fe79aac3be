"""The search for an unknown Bayes risk.

The error of any classifier bounds the Bayes risk from above, and by Steinwart's Theorem 1 a ν just
above twice such a bound is safe. So start from a large ν, and let each better error lower it.
"""

import math
from collections.abc import Iterable

import numpy as np

from svmbounds._core.arrays import Floats

from .scoreboard import Scoreboard
from .trials import Trial

# Values come from two fixed lists, so that a search meets its old cells again and ends.
# ν is a share of its feasible limit, which suits any imbalance.
_NU_SHARES = np.array([0.0125, 0.025, *np.arange(1, 20) / 20])
# γ is a multiple of gamma="scale", which suits any unit. The first are all but linear.
_GAMMA_MULTIPLES = 2.0 ** np.array([-8, *range(-6, 13)])

# Shares and multiples. The first leave a margin on very noisy labels; the second are a last try.
_PILOTS = ((0.85, 4.0 ** np.arange(-2, 4)), (0.95, 8.0 ** np.arange(5)))
_DESCENT_SHARES = (0.6, 0.35, 0.15, 0.05)
_DESCENT_MULTIPLE = 2.0**-6
_WORTHWHILE_FALL = 0.02


def estimate_bayes_risk(board: Scoreboard) -> float | None:
    """Return the least cross-validated error of some pilot fits, or None if none has a margin."""
    for share, multiples in _PILOTS:
        if board.best() is None:
            board.score([share * board.data.nu_limit], multiples * board.data.gamma_scale, "pilot")
    if board.best() is None:
        return None
    _follow_the_error(board)
    _descend(board, _DESCENT_MULTIPLE * board.data.gamma_scale)
    _follow_the_error(board)
    return board.least_error


def _follow_the_error(board: Scoreboard) -> None:
    """Move ν to just above twice the least error, and again each time that falls."""
    while best := board.best():
        if not board.score(_nus(board, 2 * board.least_error, [1]), _gammas(board, best), "pilot"):
            return


def _descend(board: Scoreboard, gamma: float) -> None:
    """Lower ν at a wide kernel, for as long as that may lower the error.

    At a large ν the classifier only compares the classes' means. Where they differ in a direction
    of little variance, as spectra do, every such fit is poor and hides how low the risk is.
    """
    converged = (trial for trial in board.trials if trial.status == "converged")
    error, is_falling = min(converged, key=lambda trial: (trial.gamma, -trial.nu)).error, True
    for share in _DESCENT_SHARES:
        nu = share * board.data.nu_limit
        # Below twice the risk a wide kernel is slow to solve, so go there only with a reason.
        if not is_falling and nu < 2 * error:
            return
        trials = board.trials_at([nu], [gamma], "pilot")
        errors = [trial.error for trial in trials if trial.status == "converged"]
        if not errors or min(errors) == 0:
            return
        is_falling = error - min(errors) + _standard_error(board, error) > _WORTHWHILE_FALL
        error = min(errors)


def search_round_estimate(board: Scoreboard) -> None:
    """Try ν round twice the least error, and round the leader, until the leader stays."""
    while best := board.best():
        error = board.least_error
        lowest_risk = error - 2 * _standard_error(board, error)
        nus = _nus(board, 2 * lowest_risk, [0]) + _nus(board, 2 * error, [1, 3])
        nus += _nus(board, best.nu, [-2, 0, 2])
        if not board.score(nus, _gammas(board, best), "fine"):
            break
    for edge in (("nu", "smallest"), ("nu", "largest"), ("gamma", "smallest")):
        board.close_edge(*edge)


def _standard_error(board: Scoreboard, error: float) -> float:
    return math.sqrt(max(error * (1 - error), 0) / len(board.data.rows))


def _nus(board: Scoreboard, centre: float, steps: Iterable[int]) -> list[float]:
    return _neighbours(_NU_SHARES * board.data.nu_limit, centre, steps)


def _gammas(board: Scoreboard, leader: Trial) -> list[float]:
    return _neighbours(_GAMMA_MULTIPLES * board.data.gamma_scale, leader.gamma, [-1, 0, 1])


def _neighbours(values: Floats, start: float, steps: Iterable[int]) -> list[float]:
    """The values so many steps from the one nearest to `start`, stopping at the list's ends."""
    # Rounded, so that the last bits of a weighted sum cannot decide between two values.
    nearest = int(np.abs(values / values[-1] - start / values[-1]).round(12).argmin())
    return [float(values.take(nearest + step, mode="clip")) for step in steps]
