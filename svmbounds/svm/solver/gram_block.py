"""A subproblem together with its whole Gram matrix."""

from typing import Any

import numpy as np

from svmbounds._core.arrays import Indices, Reals
from svmbounds._core.block import (
    INITIAL_SCHEDULE,
    NewtonSchedule,
    apply_signs,
    refresh_gradient,
    solve_block,
)
from svmbounds._core.dual import UNCONVERGED, Dual, StoppingCriterion
from svmbounds._core.lanes import aligned_empty
from svmbounds.svm.kernels.evaluator import padded

from .subproblem import Subproblem

# Gram entries that one compiled call may visit, so that Ctrl-C is heard.
_ENTRIES_PER_CALL = 2**26


class Block:
    """A subproblem whose groups are padded to whole SIMD values, as the compiled solver needs."""

    def __init__(self, problem: Subproblem, dtype: Any) -> None:
        split, count = problem.dual.split, len(problem)
        padded_split = padded(split, dtype)
        size = padded_split + padded(count - split, dtype)
        self.slots: Indices = np.arange(count)
        self.slots[split:] += padded_split - split
        self.rows: Indices = np.full(size, problem.rows[0])
        self.rows[self.slots] = problem.rows
        self.signs: Reals = np.zeros(size, dtype)
        self.signs[self.slots] = problem.signs
        vectors = aligned_empty((4, size), np.float64)
        vectors[:] = 0
        for vector, values in zip(vectors, problem.dual[:4], strict=True):
            vector[self.slots] = values
        self.dual = Dual(
            vectors[0], vectors[1], vectors[2], vectors[3], padded_split, problem.dual.linear
        )

    def adopt(self, kernel_values: Reals) -> None:
        """Take over the kernel's matrix on `self.rows`, and turn it into Q."""
        self.gram = kernel_values
        apply_signs(self.gram, self.signs)

    def start_cold(self, problem: Subproblem, total: float) -> None:
        """Put α, here and in `problem`, on the rows of lowest margin along the means' axis."""
        if not total:  # The C form starts from α = 0.
            return
        for group in problem.groups:
            upper = problem.dual.upper[group]
            self.dual.alpha[self.slots[group]] = upper / upper.sum()
        self.refresh()
        problem.dual.gradient[:] = self.dual.gradient[self.slots]
        problem.fill_lowest(total)
        self.dual.alpha[self.slots] = problem.dual.alpha
        self.refresh()

    def refresh(self) -> None:
        refresh_gradient(self.gram, self.dual)

    def solve(
        self, goal: StoppingCriterion, limit: int, schedule: NewtonSchedule = INITIAL_SCHEDULE
    ) -> tuple[int, int, NewtonSchedule]:
        """Return the status, the steps spent, which stop at about `limit`, and the schedule."""
        spent = 0
        while True:
            portion = min(_ENTRIES_PER_CALL // len(self.rows), limit - spent)
            status, steps, schedule = solve_block(self.gram, self.dual, goal, portion, schedule)
            spent += steps
            if status != UNCONVERGED or spent >= limit:
                return status, spent, schedule
