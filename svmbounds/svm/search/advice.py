"""What to tell the user when a search finds no model, or may have missed a better one."""

from collections import Counter

from svmbounds.svm.errors import (
    CLEARLY_UNEQUAL,
    FOR_UNEQUAL_CLASSES,
    FitRefusedError,
    InfeasibleNuError,
    KernelOverflowError,
    VanishedMarginError,
)

from .scoreboard import Scoreboard
from .trials import Trial

_ADVICE = {
    "infeasible": "With these labels nu can be at most {limit:.3g}. Lower it. Or pass "
    "fit_intercept=False, which accepts every nu.",
    "collapsed": "A collapsed fit has no margin: nu is too small for the noise in the labels, "
    "or the features do not tell the classes apart.",
    "unconverged": "Standardise the features to help fits converge. Or raise max_iter=.",
}
_BEYOND_THE_EDGE = {
    ("gamma", "smallest"): "Standardise the features; if they are, try the linear kernel.",
    ("gamma", "largest"): "Standardise the features; if they are, give larger values of gamma.",
    ("nu", "smallest"): "Try smaller values of nu. Or lower bayes_risk=.",
    ("nu", "largest"): "Try larger values of nu. Or raise bayes_risk=.",
}


def refusal(board: Scoreboard, *, nu_is_given: bool, risk_is_given: bool) -> FitRefusedError:
    """The error for a search in which no setting gave a model."""
    refusals = [trial.refusal for trial in board.trials if trial.status != "infeasible"]
    if overflows := [error for error in refusals if isinstance(error, KernelOverflowError)]:
        return overflows[0]
    counts = Counter(trial.status for trial in board.trials)
    found = ", ".join(f"{count} {status}" for status, count in counts.items())
    advice = [_ADVICE[status].format(limit=board.data.nu_limit) for status in counts]
    if "infeasible" in counts and len(board.data.classes) > 2:
        advice.append("With relative_nu=True, nu is a share of each pair of classes' own limit.")
    if "collapsed" in counts and board.data.nu_limit < CLEARLY_UNEQUAL:
        advice.append(FOR_UNEQUAL_CLASSES)
    if nu_is_given:
        advice.append("Leave out nu= to search over it.")
    elif risk_is_given:
        advice.append("Try another bayes_risk=, or strategy='cv', which tries every nu.")
    kinds = {"infeasible": InfeasibleNuError, "collapsed": VanishedMarginError}
    return kinds.get("+".join(counts), FitRefusedError)(
        f"No setting of the search gave a usable model ({found or 'no nu above 0'}). "
        + " ".join(advice)
    )


def edge_message(winner: Trial, name: str, end: str) -> str:
    return (
        f"The best {name}, {getattr(winner, name):.3g}, is on the edge of the grid: it is the "
        f"{end} that was tried, and a better one may lie beyond it. {_BEYOND_THE_EDGE[name, end]}"
    )
