"""Solve a dual problem whose whole Gram matrix is in memory."""

from .arrays import Floats, Reals
from .dual import RUNNING, UNCONVERGED, Dual, Goal, survey
from .jit import compiled, helper
from .lanes import filled, is_single, load, scratch, store, total, widened, width_of
from .newton import MOST_FREE_ROWS, take_newton_step
from .smo import Workspace, prepare, take_pair_steps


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
    patience, pair_rate = 1.0, 0.0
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
            if paid and patience > 0.05:
                patience /= 3
            elif not paid and patience < 9:
                patience *= 3
            spent += int(cost)
            since_newton = 0
            continue

        prepare(work, dual, found)
        stretch = int(patience * cost) - since_newton
        stretch = stretch if stretch > 0 else 0
        stretch = 8 + free // 2 + (stretch if stretch < 4 * size else 4 * size)
        stretch = stretch if stretch < limit - spent else limit - spent
        steps, pair_rate = take_pair_steps(gram, dual, work, 0.7 * found.target, stretch, flat)
        if is_single(gram):
            catch_up(gram, dual, known)  # Rounding must not pile up over the steps.
        else:
            for at in range(0, size, width_of(known)):
                threshold = found.first_threshold if at < dual.split else found.second_threshold
                store(dual.gradient, at, widened(work.gradient, at) + threshold)
                store(known, at, load(dual.alpha, at))
        steps = steps if steps else 1
        spent += steps
        since_newton += steps
