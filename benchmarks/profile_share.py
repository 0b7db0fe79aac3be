"""Where a fit's time goes, and how near the kernel loops run to this machine's best."""

import cProfile
import pstats

import numpy as np
from problems import checkerboard, twonorm
from threadpoolctl import threadpool_limits
from timing import print_header, print_row, race

from svmbounds import NuSVC
from svmbounds.svm.kernels import Kernel

KERNEL_LOOPS = {"add_gaussian_expansion", "fill_block", "project_rows", "combine_rows"}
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


def report_shares():
    print_header("Fit", "Products and exp", "SMO and Newton steps", "All else")
    for name, (problem, options) in FITS.items():
        model = NuSVC(**options).fit(*problem)
        with threadpool_limits(1), cProfile.Profile() as profile:
            model.fit(*problem)
        stats = pstats.Stats(profile)
        kernel, steps = (
            sum(entry[2] for key, entry in stats.stats.items() if key[2] in names) / stats.total_tt
            for names in (KERNEL_LOOPS, {"solve_block"})
        )
        print_row(name, *(f"{share:.0%}" for share in (kernel, steps, 1 - kernel - steps)))


def report_rates():
    """A large float32 matrix product in OpenBLAS stands for what the machine can do."""
    print_header("Features", "Kernel values a second", "Multiply-adds ÷ OpenBLAS's")
    square, rows = np.ones((2048, 2048), np.float32), np.arange(8192)
    for features in (20, 200):
        rough = Kernel("rbf", 1 / features).evaluator(twonorm(len(rows), features)[0]).rough()
        seconds, _ = race(
            {
                "ours": lambda r=rough: r.expand(r.features, rows, rows, np.ones(len(rows))),
                "blas": lambda: square @ square,
            },
            rounds=3,
        )
        values = len(rows) ** 2 / seconds["ours"]
        share = values * (features + EXP_MULTIPLY_ADDS) / (len(square) ** 3 / seconds["blas"])
        print_row(features, f"{values:.2e}", f"{share:.0%}")


if __name__ == "__main__":
    report_shares()
    report_rates()
