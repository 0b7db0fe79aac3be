"""The solver's driver.

It starts from a fit of every seventh row. It then descends through nested working sets, the
innermost of which has its Gram matrix in memory, in float32 where the kernel allows. Last, it
checks the KKT conditions in float64, and finishes in float64 if they fail.
"""

import math
from dataclasses import dataclass

import numpy as np

from .._core.arrays import Floats, Indices
from .._core.dual import (
    CONVERGED,
    RUNNING,
    UNCONVERGED,
    VANISHED,
    Goal,
    Survey,
    survey,
)
from .._core.newton import MOST_FREE_ROWS
from .block import Block
from .evaluator import Evaluator
from .part import Part
from .products import Linear
from .threads import Threads
from .working_sets import KERNEL_SIZES, LINEAR_SIZES, NESTING, plan_round

_PILOT_STRIDE = 7
_PILOT_TOLERANCE = 0.3
# A block that needs more steps than this may be chasing its own rounding.
_STALL_STEPS_PER_ROW = {np.float32: 40, np.float64: 300}
_CHECKS = 6
# Where rounding keeps the gap above a very tight tolerance, a fit still has to reach this one.
_RESOLVED_GAP = 1e-3


@dataclass(frozen=True)
class Budget:
    tolerance: float  # of the KKT gap, relative to the margin
    steps: int
    cache_bytes: float
    threads: Threads


class Solver:
    """Solves one dual problem, in place."""

    def __init__(self, evaluator: Evaluator, budget: Budget) -> None:
        self._exact, self._rough = evaluator, evaluator.rough()
        self._budget = budget
        self._sizes = LINEAR_SIZES if isinstance(evaluator, Linear) else KERNEL_SIZES
        self.steps = 0
        self._travel = 0.0  # Σ|Δα| so far, to which the gradient's rounding is proportional

    def solve(self, problem: Part, total: float) -> Survey:
        """Find the α that sums to `total` in each group, and report on it in float64."""
        goal = Goal(self._budget.tolerance, 0.0, self._exact.epsilon, True)
        self._approach(problem, total, self._budget.tolerance)
        error = self._rough.worst_error()
        for check in range(_CHECKS):
            doubtful = problem.in_doubt(error * self._travel if check < 2 else math.inf)
            self._recompute(problem, doubtful, self._exact)
            found = survey(problem.dual, goal)
            if found.status != RUNNING or self._exhausted or check == _CHECKS - 1:
                break
            if 2 * len(doubtful) < len(problem):
                inner = Goal(0.0, found.target / 2, goal.epsilon, False)
                self._improve(problem, doubtful, self._exact, self._rough, inner)
            else:
                self._recompute(problem, problem.others(doubtful), self._exact)
                self._descend(problem, self._exact, goal)
        return found._replace(status=self._verdict(found))

    @property
    def _exhausted(self) -> bool:
        return self.steps >= self._budget.steps

    def _verdict(self, found: Survey) -> int:
        if found.status == RUNNING and self._exhausted:
            return UNCONVERGED
        resolved = found.gap <= max(self._budget.tolerance, _RESOLVED_GAP) * found.margin
        return CONVERGED if found.status != VANISHED and found.margin > 0 and resolved else VANISHED

    def _approach(self, part: Part, total: float, tolerance: float) -> None:
        """Solve from scratch, as far as the rough evaluator can."""
        rough = self._rough
        goal = Goal(tolerance, 0.0, rough.epsilon, rough is self._exact)
        if len(part) <= min(self._sizes.whole, self._rows_that_fit(rough)):
            block = self._block(part, rough)
            block.start_cold(part, total)
            self._travel = float(part.dual.alpha.sum())
            self._solve_whole(part, block, goal)
            return

        pilot = part.thinned(_PILOT_STRIDE)
        self._approach(pilot, total, _PILOT_TOLERANCE)
        part.dual.gradient[:] = self._effect(pilot, pilot.dual.alpha, part, slice(None), rough)
        part.place(total)
        self._travel = float(part.dual.alpha.sum())
        # The pilot is least sure of the rows near its margin. Settling those first spares the
        # other rows most of the updates.
        near = part.most_promising(max(self._sizes.least, len(part) // NESTING))
        self._recompute(part, near, rough)
        band = part.take(near)
        # The floor is for a margin that vanishes, which only all of the rows can show.
        floor = 1e-4 * survey(band.dual, goal).gap
        self._descend(band, rough, Goal(_PILOT_TOLERANCE, floor, rough.epsilon, False))
        part.put(near, band.dual)
        self._recompute(part, part.others(near), rough)
        self._descend(part, rough, goal)

    def _descend(self, part: Part, evaluator: Evaluator, goal: Goal) -> bool:
        """Reach the goal on this part, whose gradient is up to date.

        Returns False if a block stalled. Only exact values on all of the rows can tell whether
        to go on after that, so every other descent gives up.
        """
        room, rounds, ambition = self._rows_that_fit(evaluator), 0, 1.0
        while (found := survey(part.dual, goal)).status == RUNNING and not self._exhausted:
            plan = plan_round(len(part), found, rounds, self._sizes, room)
            if plan is None:
                return self._solve_whole(part, self._block(part, evaluator), goal)
            chosen = part.most_promising(plan.rows, plan.keep_free)
            floor = max(plan.gap_reduction / ambition * found.gap, found.target / 3)
            before = part.dual.alpha[chosen]
            inner = Goal(0.0, floor, goal.epsilon, False)
            if (
                not self._improve(part, chosen, evaluator, evaluator, inner)
                and not goal.watch_margin
            ):
                return False
            rounds += 1
            # Where a few rows set the gap, a modest goal is met before the round has paid.
            if not plan.keep_free and 4 * np.sum(before != part.dual.alpha[chosen]) < len(chosen):
                ambition = min(3 * ambition, 300.0)
        return True

    def _improve(
        self, part: Part, chosen: Indices, inside: Evaluator, outside: Evaluator, goal: Goal
    ) -> bool:
        """Descend on the chosen rows, then tell the others what changed."""
        subset, others = part.take(chosen), part.others(chosen)
        self.steps += 1 + len(part) // 32  # A round is charged too, so that every fit ends soon.
        finished = self._descend(subset, inside, goal)
        change = subset.dual.alpha - part.dual.alpha[chosen]
        part.put(chosen, subset.dual)
        part.dual.gradient[others] += self._effect(subset, change, part, others, outside)
        return finished

    def _block(self, part: Part, evaluator: Evaluator) -> Block:
        block = Block(part, evaluator.dtype)
        rows = block.rows
        block.adopt(evaluator.block(evaluator.features, rows, rows, self._budget.threads))
        return block

    def _solve_whole(self, part: Part, block: Block, goal: Goal) -> bool:
        limit = self._budget.steps - self.steps
        if not goal.watch_margin:
            limit = min(limit, _STALL_STEPS_PER_ROW[block.gram.dtype.type] * len(part))
        status, steps = block.solve(goal, limit)
        self.steps += steps
        alpha = block.dual.alpha[block.slots]
        self._travel += float(np.abs(alpha - part.dual.alpha).sum())
        part.dual.alpha[:], part.dual.gradient[:] = alpha, block.dual.gradient[block.slots]
        return status != UNCONVERGED

    def _effect(
        self, source: Part, alpha: Floats, target: Part, at: Indices | slice, evaluator: Evaluator
    ) -> Floats:
        """The gradient that `alpha` on the source's rows causes `at` the target's."""
        moved = (alpha != 0).nonzero()[0]
        sums = evaluator.expand(
            evaluator.features,
            target.rows[at],
            source.rows[moved],
            alpha[moved] * source.signs[moved],
            self._budget.threads,
        )
        return sums * target.signs[at]

    def _recompute(self, part: Part, at: Indices, evaluator: Evaluator) -> None:
        part.dual.gradient[at] = self._effect(part, part.dual.alpha, part, at, evaluator)

    def _rows_that_fit(self, evaluator: Evaluator) -> int:
        """The largest Gram matrix that leaves room for a Newton step's float64 factor."""
        budget, itemsize = self._budget.cache_bytes, np.dtype(evaluator.dtype).itemsize
        factor = 8 * min(MOST_FREE_ROWS**2, budget / (itemsize + 8))
        rows = math.isqrt(int((budget - factor) / itemsize))
        return max(rows - 64, 320)  # less the padding; a smaller block would save no memory
