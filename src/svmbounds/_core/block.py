"""Solve a dual problem whose whole Gram matrix is in memory."""

from typing import NamedTuple

from .arrays import Floats, Reals
from .dual import RUNNING, UNCONVERGED, Dual, Goal, Survey, survey
from .jit import compiled, helper
from .lanes import filled, is_single, load, scratch, store, total, widened, width_of
from .newton import MOST_FREE_ROWS, take_newton_step
from .smo import Workspace, prepare, take_pair_steps

_CHEAP_NEWTON = 48  # free rows


class Pace(NamedTuple):
    """What `solve_block` must remember to go on where it stopped."""

    patience: float  # pair steps between Newton steps, as a multiple of a Newton step's cost
    since_newton: int
    pair_rate: float  # how far the latest pair steps each lowered the objective


FRESH_PACE = Pace(1.0, 0, 0.0)


@compiled
def apply_signs(gram: Reals, signs: Reals) -> None:
    """Turn kernel values into Q: multiply entry (i, j) by signs[i] * signs[j]."""
    for row in range(gram.shape[0]):
        for at in range(0, gram.shape[1], width_of(gram)):
            store(gram, (row, at), load(gram, (row, at)) * load(signs, at) * signs[row])


@helper
def catch_up(gram: Reals, dual: Dual, known: Floats) -> float:
    """Bring a gradient that belongs to α = `known` up to date; return the objective's fall."""
    size, lanes = len(known), width_of(known)
    twice_fall = filled(known, 0.0)
    for at in range(0, size, lanes):
        twice_fall += (load(known, at) - load(dual.alpha, at)) * load(dual.gradient, at)
    for row in range(size):
        change = dual.alpha[row] - known[row]
        if change:
            for at in range(0, size, lanes):
                store(
                    dual.gradient, at, load(dual.gradient, at) + widened(gram, (row, at)) * change
                )
    for at in range(0, size, lanes):
        twice_fall += (load(known, at) - load(dual.alpha, at)) * load(dual.gradient, at)
        store(known, at, load(dual.alpha, at))
    return float(total(twice_fall) / 2)


@compiled
def refresh_gradient(gram: Reals, dual: Dual) -> None:
    """Compute the gradient from scratch."""
    known = scratch(dual.alpha, len(dual.alpha))
    for row in range(len(known)):
        known[row] = dual.gradient[row] = 0.0
    catch_up(gram, dual, known)


@helper
def _newton_cost(free: int, solves: int, size: int, lanes: int) -> float:
    """Roughly what a Newton step costs, counted in pair steps."""
    cycles = free**3 / 60 + 3.0 * free**2 + solves * (0.2 * free**2 + 70.0 * free)
    return (cycles + size * (15.0 + free / 4)) / (24.0 * size / lanes + 150)


@helper
def _adjusted(patience: float, worth: float) -> float:
    """Wait less after a Newton step that gained more than pair steps of equal cost, else more."""
    if worth > 1:
        return patience / 3 if patience > 0.05 else patience
    return patience * 3 if patience < 9 else patience


@helper
def _clipped(count: int, most: int) -> int:
    return 0 if count < 0 else count if count < most else most


@helper
def _collect(gram: Reals, work: Workspace, dual: Dual, known: Floats, found: Survey) -> None:
    """Bring the gradient up to date after pair steps."""
    if is_single(gram):
        catch_up(gram, dual, known)  # The workspace's rounding must not pile up.
        return
    for at in range(0, len(known), width_of(known)):
        threshold = found.first_threshold if at < dual.split else found.second_threshold
        store(dual.gradient, at, widened(work.gradient, at) + threshold)
        store(known, at, load(dual.alpha, at))


@compiled
def solve_block(
    gram: Reals, dual: Dual, goal: Goal, limit: int, pace: Pace
) -> tuple[int, int, Pace]:
    """Alternate pair steps and Newton steps; return the status, the steps spent and the pace.

    Newton steps are charged at their cost, and come more often while they gain more for it.
    """
    size, lanes = len(dual.alpha), width_of(gram)
    work = Workspace(
        scratch(gram, size), scratch(gram, size), scratch(gram, size), scratch(gram, size)
    )
    known = scratch(dual.alpha, size)
    for row in range(size):
        work.diagonal[row] = gram[row, row]
        known[row] = dual.alpha[row]
    patience, since_newton, pair_rate = pace
    spent, pivoting = 0, False
    while True:
        found = survey(dual, goal)
        if found.status != RUNNING or spent >= limit:
            status = UNCONVERGED if found.status == RUNNING else found.status
            return status, spent, Pace(patience, since_newton, pair_rate)
        scale = found.kernel_scale
        flat = goal.epsilon * scale
        free = found.first_free + found.second_free
        wait = 0 if pivoting else int(patience * _newton_cost(free, 1 + free // 8, size, lanes))

        if since_newton > wait and 1 < free <= MOST_FREE_ROWS:
            solves = take_newton_step(gram, dual, free, flat)
            cost = _newton_cost(free, solves, size, lanes)
            worth = catch_up(gram, dual, known) / (pair_rate * cost)
            if not pivoting:
                patience = _adjusted(patience, worth)
            # Of several rows just freed, a Newton step may drop the very one that would help,
            # and do so for ever. A row freed alone is sure to be kept.
            pivoting = not pivoting and worth < 10 and free <= _CHEAP_NEWTON
            spent += int(cost)
            since_newton = 0
        else:
            stretch = 1 if pivoting else 8 + free // 2 + _clipped(wait - since_newton, 4 * size)
            prepare(work, dual, found)
            steps, pair_rate = take_pair_steps(
                gram, dual, work, 0.7 * found.target, _clipped(stretch, limit - spent), scale, flat
            )
            _collect(gram, work, dual, known, found)
            spent += steps + (steps == 0)
            since_newton += steps + (steps == 0)
