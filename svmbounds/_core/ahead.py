"""Compile the solver in a second process, while the first reads its data and compiles the rest.

The solver is over half of what a first run compiles. It reaches the first process through the
cache, so if the second fails, the first merely compiles it too.
"""

import gc
import os

import numpy as np

from .block import INITIAL_SCHEDULE, solve_block
from .dual import Dual, StoppingCriterion
from .jit import compile_elsewhere
from .lanes import width


def compile_solver_ahead() -> None:
    compile_elsewhere(solve_block, module=__name__)


def compile_solver() -> None:
    size = width(np.float64)
    nothing_to_solve = Dual(np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size), size)
    goal = StoppingCriterion(0.0, 0.0, 0.0, False)
    solve_block(np.eye(size), nothing_to_solve, goal, 0, INITIAL_SCHEDULE)


if __name__ == "__main__":
    gc.disable()
    compile_solver()
    os._exit(0)  # The first process is waiting, and freeing the compiler's objects is slow.
