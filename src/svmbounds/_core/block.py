"""Solve a dual problem whose whole Gram matrix is in memory."""

from .arrays import Floats, Reals
from .dual import RUNNING, UNCONVERGED, Dual, Goal, survey
from .jit import compiled, helper
from .lanes import is_single, load, scratch, store, widened, width_of
from .newton import MOST_FREE_ROWS, take_newton_step
from .smo import Workspace, set_bars, take_pair_steps


@compiled
def apply_signs(gram: Reals, signs: Reals) -> None:
    """Turn kernel values into Q: multiply entry (i, j) by signs[i] * signs[j]."""
    for row in range(gram.shape[0]):
        for at in range(0, gram.shape[1], width_of(gram)):
            store(gram, (row, at), load(gram, (row, at)) * load(signs, at) * signs[row])


@helper
def catch_up(gram: Reals, dual: Dual, known: Floats) -> float:
    """Bring a gradient that belongs to α = `known` up to date; return the objective's fall."""
    size = len(known)
    fall = 0.0
    for row in range(size):
        fall -= (dual.alpha[row] - known[row]) * dual.gradient[row] / 2
    for row in range(size):
        change = dual.alpha[row] - known[row]
        if change:
            for at in range(0, size, width_of(known)):
                store(
                    dual.gradient, at, load(dual.gradient, at) + widened(gram, (row, at)) * change
                )
    for row in range(size):
        fall -= (dual.alpha[row] - known[row]) * dual.gradient[row] / 2
        known[row] = dual.alpha[row]
    return fall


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
    cycles = free**3 / 30 + 4.0 * free**2 + solves * (0.3 * free**2 + 70.0 * free)
    return (cycles + size * (15.0 + free / 4)) / (24.0 * size / lanes + 150)


@compiled
def solve_block(gram: Reals, dual: Dual, goal: Goal, limit: int) -> tuple[int, int]:
    """Alternate pair steps and Newton steps; return the status and the steps spent.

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
    spent = since_newton = 0
    patience, pair_rate = 2.0, 0.0
    while True:
        found = survey(dual, goal)
        if found.status != RUNNING or spent >= limit:
            return (UNCONVERGED if found.status == RUNNING else found.status), spent
        flat = goal.epsilon * found.kernel_scale
        free = found.first_free + found.second_free
        cost = _newton_cost(free, 1 + free // 8, size, lanes)

        if since_newton > patience * cost and 1 < free <= MOST_FREE_ROWS:
            cost = _newton_cost(free, take_newton_step(gram, dual, free, flat), size, lanes)
            paid = catch_up(gram, dual, known) > pair_rate * cost
            patience = patience * 2 if not paid else patience / 2 if patience > 0.25 else patience
            spent += int(cost)
            since_newton = 0
            continue

        for row in range(size):
            threshold = found.first_threshold if row < dual.split else found.second_threshold
            work.gradient[row] = dual.gradient[row] - threshold
            set_bars(work, dual, row)
        stretch = int(patience * cost) - since_newton
        stretch = stretch if stretch > 0 else 0
        stretch = 32 + (stretch if stretch < 4 * size else 4 * size)
        stretch = stretch if stretch < limit - spent else limit - spent
        steps, fall = take_pair_steps(gram, dual, work, 0.7 * found.target, stretch, flat)
        if is_single(gram):
            catch_up(gram, dual, known)  # Rounding must not pile up over the steps.
        else:
            for row in range(size):
                threshold = found.first_threshold if row < dual.split else found.second_threshold
                dual.gradient[row] = work.gradient[row] + threshold
                known[row] = dual.alpha[row]
        steps = steps if steps else 1
        pair_rate = fall / steps
        spent += steps
        since_newton += steps
