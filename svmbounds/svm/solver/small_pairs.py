"""Solve small pairs of classes in one compiled loop over a stored Gram matrix.

Python's overhead would cost more than each of these fits.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svmbounds._core import pairs as core
from svmbounds._core.arrays import Floats, Indices
from svmbounds._core.dual import EPSILON_64, StoppingCriterion
from svmbounds._core.lanes import aligned_empty, width
from svmbounds.svm.kernels.stored import StoredGram

from .classes import LARGEST_SMALL_PAIR, Classes
from .working_sets import Budget


class Posed(NamedTuple):
    """One fit's rows, and its pairs as the compiled loop takes them."""

    classes: Classes
    problems: core.Problems


class Solved(NamedTuple):
    """One fit's α, by rival class and distinct row, and the loop's results by pair."""

    alpha: Floats
    results: Floats


def have_one_form(fits: Sequence[Posed]) -> bool:
    """Whether they have the same classes and linear term, which goes by their unit of weight."""
    forms = [(classes.names, problems.linear) for classes, problems in fits]
    return all(form == forms[0] for form in forms)


def solve_small_pairs(fits: Sequence[Posed], stored: StoredGram, budget: Budget) -> list[Solved]:
    """Solve fits that `have_one_form`, such as the folds of a cross-validation."""
    positions = [stored.position[classes.rows] for classes, _ in fits]
    samples = _samples([classes for classes, _ in fits], positions, stored)
    problems = fits[0].problems._replace(
        total=np.array([own.total for _, own in fits]),
        cap=np.array([own.cap for _, own in fits]),
    )
    alpha = np.zeros((len(fits), len(samples.starts), len(stored.features)))
    results = np.full((*problems.total.shape, core.RESULTS), -1.0)
    goal = StoppingCriterion(budget.tolerance, 0.0, EPSILON_64, True)
    sizes = samples.counts[problems.first] + samples.counts[problems.second]

    def solve(chosen: Indices) -> None:
        side = int(sizes[chosen].max()) + 2 * width(np.float64)
        memory = aligned_empty((side * side,), np.float64)
        memory[:] = 0
        while len(chosen):
            done = core.solve_pairs(
                alpha, results, chosen, problems, samples, stored.features, goal, memory
            )
            chosen = chosen[done:]

    is_small = np.maximum.reduce([classes.pair_sizes for classes, _ in fits]) <= LARGEST_SMALL_PAIR
    small = is_small.nonzero()[0]
    threads = budget.threads
    pieces = [small] if threads.count == 1 else np.array_split(small, 4 * threads.count)
    threads.each(solve, [piece for piece in pieces if len(piece)])
    return [Solved(alpha[fit].take(at, axis=1), results[fit]) for fit, at in enumerate(positions)]


def _samples(fits: list[Classes], positions: list[Indices], stored: StoredGram) -> core.Samples:
    """Give each class the run of the matrix that holds its rows of every fit."""
    weights = np.zeros((len(fits), len(stored.features)))
    radius = np.zeros(len(stored.features))
    firsts = []
    lasts = []
    for of_fit, classes, position in zip(weights, fits, positions, strict=True):
        of_fit[position] = classes.row_weights
        radius[position] = stored.radius()[classes.rows]
        firsts.append(np.minimum.reduceat(position, classes.starts[:-1]))
        lasts.append(np.maximum.reduceat(position, classes.starts[:-1]))
    starts = np.minimum.reduce(firsts)
    return core.Samples(starts, np.maximum.reduce(lasts) + 1 - starts, weights, radius)
