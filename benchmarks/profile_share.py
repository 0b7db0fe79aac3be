"""Where a fit's time goes, and how near the kernel loops run to this machine's best."""

import contextlib
import pkgutil
import time
from collections import Counter
from functools import partial
from unittest import mock

import numpy as np
from problems import checkerboard, twonorm
from threadpoolctl import threadpool_limits
from timing import duration, print_header, print_row, race

from svmbounds import NuSVC
from svmbounds.svm.kernels.kernel import Kernel

LOOPS = {
    "Products and exp": [
        "kernels.rbf.base.add_radial_expansion",
        "kernels.rbf.base.fill_radial_gram",
        "kernels.rbf.float64.add_radial_expansion",
        "kernels.rbf.taylor.sweep_terms",
        "kernels.dot_product.fill_block",
        "kernels.dot_product.project_rows",
        "kernels.dot_product.combine_rows",
    ],
    "SMO and Newton steps": ["solver.gram_block.solve_block"],
}
# Multiplications in one float32 exponential and its weighted sum.
EXP_MULTIPLY_ADDS = 8
FITS = {
    "twonorm 10,000 × 20, γ = 0.02": (twonorm(10_000), {"nu": 0.15, "gamma": 0.02}),
    "twonorm 10,000 × 20, γ = 0.2": (twonorm(10_000), {"nu": 0.15, "gamma": 0.2}),
    "checkerboard 10,000 × 2": (checkerboard(10_000), {"nu": 0.3, "gamma": 1.0}),
    "twonorm 5,000 × 200": (twonorm(5000, 200), {"nu": 0.3, "gamma": 1 / 200}),
    "twonorm 100,000 × 20": (twonorm(100_000), {"nu": 0.15, "gamma": 0.02}),
    "linear, 20,000 × 20": (twonorm(20_000), {"nu": 0.3, "kernel": "linear"}),
}


@contextlib.contextmanager
def stopwatches():
    """Time the compiled loops alone: a profiler would inflate the Python round them."""
    spent = Counter()

    def timed(loop, kind):
        def run(*arguments):
            started = time.perf_counter()
            result = loop(*arguments)
            spent[kind] += time.perf_counter() - started
            return result

        return run

    with contextlib.ExitStack() as patches:
        for kind, names in LOOPS.items():
            for name in (f"svmbounds.svm.{name}" for name in names):
                patches.enter_context(mock.patch(name, timed(pkgutil.resolve_name(name), kind)))
        yield spent


def report_shares():
    print_header("Fit", "Time", *LOOPS, "All else")
    for name, (problem, options) in FITS.items():
        model, fits = NuSVC(**options).fit(*problem), 0
        with threadpool_limits(1), stopwatches() as spent:
            started = time.perf_counter()
            while (seconds := time.perf_counter() - started) < 1:
                model.fit(*problem)
                fits += 1
        shares = [spent[kind] / seconds for kind in LOOPS]
        cells = (f"{share:.0%}" for share in (*shares, 1 - sum(shares)))
        print_row(name, duration(seconds / fits), *cells)


def report_rates():
    """A large float32 matrix product in OpenBLAS stands for what the machine can do."""
    print_header("Features", "Precision", "Kernel values a second", "Multiply-adds ÷ OpenBLAS's")
    square, rows = np.ones((2048, 2048), np.float32), np.arange(8192)
    for features in (20, 200):
        exact = Kernel("rbf", 1 / features).evaluator(twonorm(len(rows), features)[0])
        jobs = {
            name: partial(cheap.expand, cheap.features, rows, rows, np.ones(len(rows)))
            for name, cheap in zip(("16 bits", "float32"), exact.cheaper, strict=True)
        }
        seconds, _ = race(jobs | {"blas": lambda: square @ square}, rounds=3)
        for name in jobs:
            values = len(rows) ** 2 / seconds[name]
            share = values * (features + EXP_MULTIPLY_ADDS) / (len(square) ** 3 / seconds["blas"])
            print_row(features, name, f"{values:.2e}", f"{share:.0%}")


if __name__ == "__main__":
    report_shares()
    report_rates()
