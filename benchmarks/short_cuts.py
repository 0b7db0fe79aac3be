"""What each of the trainer's short cuts is worth: the time without it, over the time with it.

A short cut is switched off by patching the one name that selects it. Without it, at least one of
the listed jobs must take half as long again.
"""

import environment  # noqa: F401  # isort: skip

import math
from functools import partial
from typing import Any, NamedTuple
from unittest import mock

import click
from floors import Floors
from problems import shifted, twonorm
from timing import duration, print_header, print_row, race
from workloads import LARGE, LONG, PREDICTIONS, SHAPES, Workload

from svmbounds import NuSVC, OneClassSVM

LEAST_WORTH = 1.5
ONE_CLASS = Workload("one class, 1,000 × 10, ν = 0.1", partial(shifted, 1000, 10, 0.0), {"nu": 0.1})
WORKLOADS = {own.name: own for own in (*SHAPES, *LARGE, *PREDICTIONS, LONG, ONE_CLASS)}
LAPLACIAN = "Laplacian, 5,000 × 20"


class ShortCut(NamedTuple):
    name: str
    target: str  # under svmbounds.svm
    replacement: Any
    jobs: list[tuple[str, str]]  # a workload's name, and a method of the model


def never(*_):
    return False


def none(*_):
    return None


def nothing(*_):
    return []


SHORT_CUTS = (
    ShortCut(
        "float32",
        "kernels.rbf.float64.ExactRadial.in_float32",
        None,
        [(LAPLACIAN, "fit"), (LAPLACIAN, "predict"), (LARGE[0].name, "fit")],
    ),
    ShortCut(
        "The Taylor series, in fits",
        "kernels.rbf.float32.Float32Radial._series_for",
        none,
        [(LONG.name, "fit")],
    ),
    ShortCut(
        "The Taylor series, in predictions",
        "kernels.rbf.screening.SignScreener._taylor_screens",
        nothing,
        [(PREDICTIONS[0].name, "predict")],
    ),
    ShortCut(
        "Products of minima",
        "kernels.rbf.float64._LEAST_NORM_FOR_MINIMA",
        math.inf,
        [(LAPLACIAN, "predict"), (LAPLACIAN, "decision_function")],
    ),
    ShortCut(
        "The path for wide rows",
        "kernels.kernel.is_wide",
        never,
        [("wide Gaussian, 100 × 20,000", "fit"), ("wide Gaussian, 100 × 20,000", "predict")],
    ),
    ShortCut(
        "Keeping a costly Gram matrix",
        "kernels.evaluator._SHARE_BEFORE_MEMOISING",
        math.inf,
        [("5,000 × 784", "fit")],
    ),
    ShortCut(
        "One Gram matrix for all pairs",
        "solver.classes.Classes.is_worth_storing",
        never,
        [("30 classes, 2,000 × 16", "fit")],
    ),
    ShortCut(
        "Admitting rows as they are needed",
        "solver.admission._MOST_ROWS",
        0,
        [("digits", "fit"), (ONE_CLASS.name, "fit")],
    ),
    ShortCut(
        "Coordinate descent",
        "solver.driver._LEAST_FEATURES_FOR_DESCENT",
        math.inf,
        [("linear, 20,000 × 500", "fit"), ("sparse text, 10,000 × 50,000", "fit")],
    ),
)


def job_of(workload, task):
    X, y = workload.draw(seed=0)
    model = (OneClassSVM if workload is ONE_CLASS else NuSVC)(**workload.options)
    if task == "fit":
        return partial(model.fit, X, y)
    fresh = twonorm(50_000, seed=1) if workload in PREDICTIONS else workload.draw(seed=1)
    return partial(getattr(model.fit(X, y), task), fresh[0])


def times_of(short_cut, job, rounds):
    """The job's seconds with the short cut, and without it."""

    def without():
        with mock.patch(f"svmbounds.svm.{short_cut.target}", short_cut.replacement):
            job()

    without()  # It may have code of its own to compile.
    seconds, _ = race({"with": job, "without": without}, rounds)
    return seconds["with"], seconds["without"]


@click.command(help=__doc__)
@click.option("--rounds", default=3, show_default=True, help="Turns with it and without it.")
@click.option("--only", default="", help="Run only the short cuts whose name holds this text.")
def main(rounds, only):
    floors = Floors()
    print_header("Short cut", "Workload", "Method", "With it", "Without it", "Ratio")
    for short_cut in SHORT_CUTS:
        if only not in short_cut.name:
            continue
        ratios = []
        for name, task in short_cut.jobs:
            quick, slow = times_of(short_cut, job_of(WORKLOADS[name], task), rounds)
            ratios.append(slow / quick)
            times = duration(quick), duration(slow)
            print_row(short_cut.name, name, f"`{task}`", *times, f"**{slow / quick:.2f}×**")
        floors.check(short_cut.name, max(ratios), LEAST_WORTH)
    floors.finish()


if __name__ == "__main__":
    main()
