"""Small, wide, many-classed and sparse data: ν-SVM fits, C-SVM fits and predictions."""

import environment  # noqa: F401  # isort: skip

import warnings
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import NamedTuple

import click
import numpy as np
from contenders import LIBLINEAR, OURS, PRECOMPUTED, SCIKIT_LEARN, intelex
from problems import documents, many_classes, shifted
from races import fastest_peer, in_c_form, race_fit, race_predict
from sklearn.datasets import load_breast_cancer, load_digits, load_iris
from sklearn.preprocessing import scale
from timing import duration, print_header, print_row
from trainer import QUALITY_COLUMNS, quality_cells

PREDICTION_FLOOR = 1.2
TASKS = ("NuSVC", "SVC", "predict")


class Workload(NamedTuple):
    name: str
    draw: Callable  # from a seed to X and y; a fixed set ignores the seed
    options: dict
    floor: float
    goal: float
    only_liblinear: bool = False  # Kernel solvers take minutes here.

    @property
    def is_in_mean(self):
        """No peer has the Laplacian kernel, so that ratio is mostly SciPy's slow distances."""
        return self.options.get("kernel") != "laplacian"


def fixed(load, prepare=np.ascontiguousarray):
    def draw(seed):
        X, y = load(return_X_y=True)
        return np.ascontiguousarray(prepare(X)), y

    return draw


def linear(nu):
    return {"nu": nu, "kernel": "linear"}


def rbf(nu, gamma):
    return {"nu": nu, "gamma": gamma}


WIDE = partial(shifted, 100, 20_000, 0.05)
POLYNOMIAL = {"nu": 0.3, "kernel": "poly", "gamma": 0.05, "coef0": 1.0}
LAPLACIAN = {"nu": 0.3, "kernel": "laplacian", "gamma": 0.05}
WORKLOADS = (
    Workload("iris", fixed(load_iris), rbf(0.2, 0.3), 1.2, 3),
    Workload("breast cancer", fixed(load_breast_cancer, scale), rbf(0.15, 0.03), 3, 6),
    Workload("digits", fixed(load_digits, lambda X: X / 16), rbf(0.1, 0.1), 4, 8),
    Workload("30 classes, 2,000 × 16", partial(many_classes, 30), rbf(0.3, 0.03), 3, 8),
    Workload("100 classes, 2,000 × 16", partial(many_classes, 100), rbf(0.3, 0.03), 2, 5),
    Workload("wide linear, 100 × 20,000", WIDE, linear(0.3), 1.2, 2),
    Workload("wide Gaussian, 100 × 20,000", WIDE, rbf(0.3, 5e-5), 1.2, 2),
    Workload("5,000 × 784", partial(shifted, 5000, 784, 0.12), rbf(0.2, 1 / 784), 1.5, 3),
    Workload("polynomial, 5,000 × 20", partial(shifted, 5000, 20, 0.6), POLYNOMIAL, 8, 15),
    Workload(
        "Laplacian, 5,000 × 20 (not in the mean)", partial(shifted, 5000, 20, 0.6), LAPLACIAN, 8, 15
    ),
    Workload("pure noise, 3,000 × 10", partial(shifted, 3000, 10, 0.0), rbf(0.5, 0.1), 1.5, 4),
    Workload(
        "linear, 20,000 × 500",
        partial(shifted, 20_000, 500, 3 / 500**0.5),
        linear(0.25),
        2.5,
        5,
        True,
    ),
    Workload("sparse text, 10,000 × 50,000", lambda seed: documents(), linear(0.2), 0.7, 2, True),
)


def outcomes(workload, kernel_peers, tasks, rounds):
    """Each task's race. The ν-SVMs predict as many new rows as they were trained on."""
    (X, y), options = workload.draw(seed=0), workload.options
    peers = [] if workload.only_liblinear else kernel_peers
    peers = [*peers, LIBLINEAR] if options.get("kernel") == "linear" else peers
    peers = [PRECOMPUTED] if options.get("kernel") == "laplacian" else peers
    fitted = race_fit(X, y, options, peers, rounds if "NuSVC" in tasks else 1)
    if "NuSVC" in tasks:
        yield "NuSVC", fitted
    if "SVC" in tasks:
        # LinearSVC's default tolerance, since a primal objective errs in proportion to it.
        tolerance = {"tol": 1e-4} if workload.only_liblinear else {}
        yield "SVC", race_fit(X, y, in_c_form(X, y, options) | tolerance, peers, rounds)
    if "predict" in tasks:
        yield "predict", race_predict(fitted.models, workload.draw(seed=1), peers, rounds)


def cells(workload, task, outcome):
    peer, seconds = fastest_peer(outcome.seconds), outcome.seconds
    floor = PREDICTION_FLOOR if task == "predict" else workload.floor
    judged = quality_cells(outcome)
    return (
        *(workload.name, duration(seconds[OURS.name]), f"{peer}, {duration(seconds[peer])}"),
        *(outcome.verdict(floor), f"{floor}×"),
        *(judged[-1:] if task == "predict" else (f"{workload.goal}×", *judged)),
    )


@click.command(help=__doc__)
@click.option("--rounds", default=3, show_default=True, help="Turns that each trainer gets.")
@click.option("--only", multiple=True, help="Run only the workloads whose name holds this text.")
@click.option("--task", "tasks", multiple=True, default=TASKS, type=click.Choice(TASKS))
def main(rounds, only, tasks):
    warnings.simplefilter("ignore")
    peers, rows, ratios = [SCIKIT_LEARN, *intelex()], defaultdict(list), defaultdict(list)
    for workload in WORKLOADS:
        if only and not any(text in workload.name for text in only):
            continue
        for task, outcome in outcomes(workload, peers, tasks, rounds):
            rows[task].append(cells(workload, task, outcome))
            ratios[task] += [outcome.ratio] * bool(outcome.counts and workload.is_in_mean)
            click.echo(f"{workload.name}, {task}: {outcome.ratio:.3g}×", err=True)
    for task, own in rows.items():
        print(f"\n### `{task}`")
        last = ("Same predictions",) if task == "predict" else ("Goal", *QUALITY_COLUMNS)
        print_header("Workload", OURS.name, "Fastest peer", "Ratio", "Floor", *last)
        for row in own:
            print_row(*row)
        if counted := ratios[task]:
            print(f"\nGeometric mean of {len(counted)} rows: **{geometric_mean(counted):.3g}×**.")


if __name__ == "__main__":
    main()
