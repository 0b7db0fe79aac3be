"""The dual problem, and the test of whether it is solved.

Every form of the ν-SVM is posed alike: minimise ½ αᵀQα with 0 <= α <= upper, holding the sum of α
fixed in each of two groups of rows. With a bias the groups are the classes. Without one, the
first group is all the rows and the second is empty.
"""

import math
from typing import NamedTuple

from .arrays import Floats
from .jit import compiled, helper

RUNNING, CONVERGED, VANISHED, UNCONVERGED = -1, 0, 3, 4

EPSILON_32, EPSILON_64 = 2.0**-23, 2.0**-52
# An α within this share of a bound is at that bound: the rest is rounding.
DUST = 1e-13
# The margin has vanished when ‖w‖ is a millionth of the terms that sum to it. Above that,
# float64 still resolves the KKT gap to a thousandth of the margin.
VANISHING_NORM = 1e-12


class Dual(NamedTuple):
    alpha: Floats
    upper: Floats  # 0 for a row that takes no part
    gradient: Floats  # Qα, which is y⟨w, x⟩
    radius: Floats  # Kernel values of rows i and j are of order radius[i] * radius[j].
    split: int  # The second group starts here.


class Goal(NamedTuple):
    """Stop at a KKT gap of `floor`, or of `tolerance` times the margin."""

    tolerance: float
    floor: float
    epsilon: float  # of the kernel values
    watch_margin: bool  # Only exact values on all of the rows can show that it has vanished.


class Survey(NamedTuple):
    status: int
    gap: float
    target: float  # the gap that would meet the goal
    margin: float
    first_threshold: float  # the gradient at the first group's free rows
    second_threshold: float
    first_free: int
    second_free: int
    kernel_scale: float  # the size of a kernel value between two support vectors


@helper
def _survey_group(dual: Dual, start: int, stop: int) -> tuple[float, float, int]:
    """The group's KKT gap, its threshold and its number of free rows."""
    lowest_riser, highest_faller = math.inf, -math.inf
    free, free_sum = 0, 0.0
    for row in range(start, stop):
        value = dual.gradient[row]
        can_rise, can_fall = dual.alpha[row] < dual.upper[row], dual.alpha[row] > 0
        riser = value if can_rise else math.inf
        faller = value if can_fall else -math.inf
        lowest_riser = riser if riser < lowest_riser else lowest_riser
        highest_faller = faller if faller > highest_faller else highest_faller
        free += can_rise & can_fall
        free_sum += value if can_rise & can_fall else 0.0
    if free:
        threshold = free_sum / free
    elif lowest_riser == math.inf:  # ν is at its limit.
        threshold = highest_faller if highest_faller > -math.inf else 0.0
    elif highest_faller == -math.inf:
        threshold = lowest_riser
    else:
        threshold = (lowest_riser + highest_faller) / 2
    gap = highest_faller - lowest_riser
    return gap if gap > 0 else 0.0, threshold, free


@compiled
def survey(dual: Dual, goal: Goal) -> Survey:
    """Measure the KKT gap and the margin, and judge them against the goal."""
    size = len(dual.alpha)
    gap, first, first_free = _survey_group(dual, 0, dual.split)
    second_gap, second, second_free = _survey_group(dual, dual.split, size)
    gap = gap if gap > second_gap else second_gap
    second = second if dual.split < size else first
    margin = (first + second) / 2

    mass = reach = squares = norm = 0.0
    for row in range(size):
        term = dual.alpha[row] * dual.radius[row]
        mass += dual.alpha[row]
        reach += term
        squares += term * term
        norm += dual.alpha[row] * dual.gradient[row]
    # Rounding in the kernel values averages out; rounding in their sum does not.
    noise = (goal.epsilon * math.sqrt(squares) + 2 * EPSILON_64 * reach) * reach / mass

    target = goal.tolerance * abs(margin)
    target = noise if noise > target else target
    target = goal.floor if goal.floor > target else target
    status = CONVERGED if gap <= target else RUNNING
    # Written so that NaN counts as vanished. An indefinite kernel can make the norm negative.
    if goal.watch_margin and not abs(norm) > VANISHING_NORM * reach * reach:
        status = VANISHED
    scale = (reach / mass) ** 2
    return Survey(status, gap, target, margin, first, second, first_free, second_free, scale)
