"""Sequential minimal optimisation with second-order selection (Fan, Chen and Lin).

Each group starts at a multiple of the lane width; padding rows have `upper = 0`.
"""

import math
from typing import NamedTuple

from .arrays import Reals
from .dual import DUST, Dual, Survey
from .jit import helper
from .lanes import (
    broadcast,
    filled,
    lane_numbers,
    largest,
    load,
    maximum,
    minimum,
    smallest,
    store,
    where_less,
    width_of,
)


class Workspace(NamedTuple):
    """What the inner loops read, at the precision of the Gram matrix."""

    gradient: Reals  # less the group's threshold, which keeps more digits near it
    rise_bar: Reals  # 0 where α can rise, else +inf: adding it replaces a branch
    fall_bar: Reals  # 0 where α can fall, else -inf
    diagonal: Reals


@helper
def _set_bars(work: Workspace, dual: Dual, row: int) -> None:
    work.rise_bar[row] = 0.0 if dual.alpha[row] < dual.upper[row] else math.inf
    work.fall_bar[row] = 0.0 if dual.alpha[row] > 0 else -math.inf


@helper
def prepare(work: Workspace, dual: Dual, found: Survey) -> None:
    for row in range(len(dual.alpha)):
        threshold = found.first_threshold if row < dual.split else found.second_threshold
        work.gradient[row] = dual.gradient[row] - threshold
    for row in range(len(dual.alpha)):
        _set_bars(work, dual, row)


@helper
def _update_and_scan(
    gram: Reals, work: Workspace, start: int, stop: int, riser: int, faller: int, step: float
) -> tuple[float, int]:
    """Apply the last step to one group's gradient; return its gap and its best row to raise."""
    lowest, highest = filled(gram, math.inf), filled(gram, -math.inf)
    lowest_at = filled(gram, 0.0)
    rows = lane_numbers(gram) + start
    for at in range(start, stop, width_of(gram)):
        change = load(gram, (riser, at)) - load(gram, (faller, at))
        gradient = load(work.gradient, at) + change * step
        store(work.gradient, at, gradient)
        candidate = gradient + load(work.rise_bar, at)
        lowest_at = where_less(candidate, lowest, rows, lowest_at)
        lowest = minimum(candidate, lowest)
        highest = maximum(gradient + load(work.fall_bar, at), highest)
        rows += width_of(gram)
    low = smallest(lowest)
    return largest(highest) - low, int(smallest(where_less(low, lowest, math.inf, lowest_at)))


@helper
def _best_partner(
    gram: Reals, work: Workspace, start: int, stop: int, riser: int, flat: float
) -> int:
    """The row to lower that promises the largest fall in the objective."""
    best, best_at = filled(gram, -math.inf), filled(gram, 0.0)
    rows = lane_numbers(gram) + start
    own_gradient, own_diagonal = broadcast(work.gradient, riser), broadcast(work.diagonal, riser)
    for at in range(start, stop, width_of(gram)):
        slope = maximum(load(work.gradient, at) + load(work.fall_bar, at) - own_gradient, 0.0)
        curvature = load(work.diagonal, at) + own_diagonal - load(gram, (riser, at)) * 2.0
        gain = slope / maximum(curvature, flat) * slope
        best_at = where_less(best, gain, rows, best_at)
        best = maximum(gain, best)
        rows += width_of(gram)
    return int(smallest(where_less(best, largest(best), math.inf, best_at)))


@helper
def take_pair_steps(
    gram: Reals,
    dual: Dual,
    work: Workspace,
    target: float,
    limit: int,
    scale: float,
    epsilon: float,
) -> tuple[int, float]:
    """Step until the gap is `target`, at most `limit` times. Kernel values are of size `scale`.

    Updates `dual.alpha` and `work`. Returns the steps taken, and how far the latest ones each
    lowered the objective.
    """
    alpha, upper, split, size = dual.alpha, dual.upper, dual.split, len(dual.alpha)
    riser = faller = steps = 0
    step = fall = 0.0
    flat, typical = epsilon * scale, math.sqrt(scale)  # Curvature below `flat` is rounding.
    while True:
        first_gap, first_riser = _update_and_scan(gram, work, 0, split, riser, faller, step)
        second_gap, second_riser = _update_and_scan(gram, work, split, size, riser, faller, step)
        if steps == limit or not (first_gap > target or second_gap > target):
            return steps, fall
        if first_gap > second_gap:
            riser, start, stop = first_riser, 0, split
        else:
            riser, start, stop = second_riser, split, size
        faller = _best_partner(gram, work, start, stop, riser, flat)

        slope = work.gradient[faller] - work.gradient[riser]
        curvature = work.diagonal[riser] + work.diagonal[faller] - 2.0 * gram[riser, faller]
        step = slope / (curvature if curvature > flat else flat)
        room = upper[riser] - alpha[riser]
        step = room if room < step else step
        step = alpha[faller] if alpha[faller] < step else step
        fall += (step * (slope - step * curvature / 2) - fall) / 8
        alpha[riser] = upper[riser] if room - step <= DUST * upper[riser] else alpha[riser] + step
        left = alpha[faller] - step
        # On a row with far larger kernel values than usual, even a tiny α is no dust.
        is_dust = left * dual.radius[faller] <= 1e3 * DUST * upper[faller] * typical
        alpha[faller] = 0.0 if left < step and left <= DUST * upper[faller] and is_dust else left
        _set_bars(work, dual, riser)
        _set_bars(work, dual, faller)
        steps += 1
