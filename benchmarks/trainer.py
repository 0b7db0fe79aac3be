"""The trainer against scikit-learn, LIBSVM and Intel's extension, on one thread each."""

import os

os.environ["OMP_NUM_THREADS"] = "1"  # LIBSVM reads it when it is loaded.

import warnings
from pathlib import Path
from statistics import geometric_mean

import click
import contenders
import numpy as np
from problems import POOL_SETTINGS, checkerboard, pool, tiny_squares, twonorm
from races import race_batch, race_fit, race_predict, race_search
from timing import duration, print_header, print_row

FIRST_MODEL = {"nu": 0.15, "gamma": 0.02}


def workloads(data, peers, rounds):
    """For each row of the table: its floor, its goal, and its named races."""

    def fit(problem, **options):
        return lambda: race_fit(*problem, options, peers, rounds)

    def whole_pools(*names):
        return {
            f"whole {name}": fit(pool(data, name), nu=nu, gamma=gamma)
            for name in names
            for nu, gamma in [POOL_SETTINGS[name]]
        }

    def search(name, rows):
        X, y = pool(data, name)
        sample = np.random.default_rng(0).permutation(len(y))[:rows]
        return lambda: race_search(X[sample], y[sample], peers, rounds)

    def predict():
        return race_predict(*twonorm(10_000), FIRST_MODEL, twonorm(50_000, seed=1), peers, rounds)

    yield 15, 35, {"twonorm 10,000 × 20, γ = 0.02": fit(twonorm(10_000), **FIRST_MODEL)}
    yield 5, 10, {"twonorm 10,000 × 20, γ = 0.2": fit(twonorm(10_000), nu=0.15, gamma=0.2)}
    yield 15, 40, {"checkerboard 10,000 × 2": fit(checkerboard(10_000), nu=0.3, gamma=1.0)}
    yield 2, 4, {"twonorm 5,000 × 200": fit(twonorm(5000, 200), nu=0.3, gamma=1 / 200)}
    yield 100, 300, {"linear, 20,000 × 20": fit(twonorm(20_000), nu=0.3, kernel="linear")}
    yield 2, 5, {"predict 50,000 rows": predict}
    yield 8, 20, {"2,000 tiny fits": lambda: race_batch(*tiny_squares(2000), 0.11, peers, rounds)}
    if data is not None:
        yield 12, 30, whole_pools("banana", "waveform", "ringnorm")
        yield 3, 10, whole_pools("splice", "image", "titanic", "german")
        yield (
            10,
            30,
            {"search banana": search("banana", 400), "search german": search("german", 700)},
        )


QUALITY_COLUMNS = ("Objective ÷ peer's − 1", "KKT gap: ours, peer's", "Same predictions")


def quality_cells(outcome):
    return (
        "" if outcome.excess is None else f"{outcome.excess:+.0e}",
        "" if outcome.gaps is None else "{:.0e}, {:.0e}".format(*outcome.gaps),
        f"{outcome.agreement:.2%}",
    )


@click.command(help=__doc__)
@click.option("--data", type=click.Path(path_type=Path), help="The folder of Rätsch's data sets.")
@click.option("--rounds", default=3, show_default=True, help="Turns that each trainer gets.")
@click.option("--only", default="", help="Run only the workloads whose name holds this text.")
def main(data, rounds, only):
    warnings.simplefilter("ignore")
    if data is None or not data.is_dir():
        print("No folder of Rätsch's data sets (--data), so three rows are left out.")
        data = None
    peers = contenders.peers()
    names = [contenders.OURS.name, *(peer.name for peer in peers)]
    print_header("Workload", *names, "Ratio", "Floor", "Goal", *QUALITY_COLUMNS)
    row_ratios = []
    for floor, goal, races in workloads(data, peers, rounds):
        outcomes = {name: run() for name, run in races.items() if only in name}
        for name, outcome in outcomes.items():
            verdict = "" if outcome.ratio >= floor else " (below the floor)"
            ratio = f"**{outcome.ratio:.3g}×**{verdict}" if outcome.counts else "void"
            times = (duration(outcome.seconds[contender]) for contender in names)
            print_row(name, *times, ratio, f"{floor}×", f"{goal}×", *quality_cells(outcome))
        if outcomes and all(outcome.counts for outcome in outcomes.values()):
            row_ratios.append(geometric_mean(outcome.ratio for outcome in outcomes.values()))
    if row_ratios:
        print(f"\nGeometric mean of {len(row_ratios)} rows: {geometric_mean(row_ratios):.3g}×")


if __name__ == "__main__":
    main()
