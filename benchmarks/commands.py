"""Time whole runs: small tables against a release and scikit-learn, large ones against limits.

Name some of the workloads to run only those. It fails if one misses its floor or a limit.
"""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from processes import CHECKOUT, Version
from tables import clusters, mixed, noisy, two_classes, with_towns
from timing import print_header, print_row

RELEASE = "016f2a3"
LONGEST_SILENCE = 10.0
LONG_RUN = 10.0  # Over this many seconds on one thread, a second thread must help.
LEAST_SPEED_UP = 1.2
SCRIPT = CHECKOUT / "benchmarks" / "grid_search.py"
SCRIPT_PATIENCE = 40

README_EXAMPLE = """
import svmbounds as sb
from sklearn.datasets import make_moons
X, y = make_moons(400, noise=0.2, random_state=0)
sb.certify(sb.NuSVC(nu=0.15, gamma=1.0), X, y, settings_tried=1)
"""
IN_ONE_PROCESS = """
import sys, timeit, pandas, svmbounds as sb
X = pandas.read_csv(sys.argv[1])
y = X.pop("label")
print(min(timeit.repeat(lambda: sb.certify(sb.default_pipeline(), X, y), number=1, repeat=3)))
"""


def certify(path):
    return "-m", "svmbounds", "certify", path


def first_command(version, path):
    return version.first_run(*certify(path)).seconds


def first_example(version, _):
    return version.first_run("-c", README_EXAMPLE).seconds


def later_command(version, path):
    return version.later_run(*certify(path)).seconds


def certificate_alone(version, path):
    return float(version.run("-c", IN_ONE_PROCESS, path).output)


class Small(NamedTuple):
    """The floor and the goal are shares of the release's time."""

    description: str
    draw: Callable
    measure: Callable
    floor: float
    goal: str = ""


class Large(NamedTuple):
    description: str
    draw: Callable
    most_seconds: float
    most_megabytes: float = np.inf


def gaussians(rows, features, apart):
    return partial(two_classes, rows=rows, features=features, apart=apart)


SMALL = {
    "first": Small("400 mixed rows, first run", mixed, first_command, 0.45, "0.25"),
    "example": Small("The README's Python example, first run", mixed, first_example, 0.45, "0.25"),
    "mixed": Small("400 mixed rows", mixed, later_command, 0.75, "the script's time"),
    "numeric": Small("1,000 × 56", gaussians(1000, 56, 2.5), later_command, 0.75, "0.5"),
    "noisy": Small("5,000 × 6, noisy labels", noisy, later_command, 0.75, "0.4"),
    "call": Small("400 mixed rows, `certify` in a running Python", mixed, certificate_alone, 0.5),
}
LARGE = {
    "30-classes": Large("2,000 × 10, 30 classes", partial(clusters, classes=30), 12),
    "100-classes": Large("2,000 × 10, 100 classes", partial(clusters, classes=100), 40),
    "wide": Large("300 × 20,000", gaussians(300, 20_000, 7), 10),
    "text": Large("20,000 × 5 and a text column of 5,000 values", with_towns, 60, 700),
    "noise": Large("20,000 × 10, labels that are pure noise", gaussians(20_000, 10, 0), 40),
    "long": Large("200,000 × 10", gaussians(200_000, 10, 2.5), 100),
}


def written(workload, folder):
    path = folder / "table.csv"
    workload.draw(np.random.default_rng(0)).to_csv(path, index=False)
    return path


def against_release(workload, path, ours, release, rounds):
    """Print a row, and return whether it meets its floor. Only later runs take several turns."""
    is_later = workload.measure is later_command
    turns = [
        [workload.measure(version, path) for version in (ours, release)]
        for _ in range(rounds if is_later else 1)
    ]
    (seconds, released), script = np.min(turns, axis=0), ""
    if is_later:
        taken = ours.run(SCRIPT, path, patience=SCRIPT_PATIENCE).seconds
        script = f"{taken:.1f} s" if taken < np.inf else f"over {SCRIPT_PATIENCE} s"
    is_met = seconds / released <= workload.floor
    verdict = f"**{seconds / released:.2f}**" + ("" if is_met else " (misses the floor)")
    times = f"{seconds:.2f} s", f"{released:.2f} s"
    print_row(workload.description, *times, verdict, workload.floor, workload.goal, script)
    return is_met


def against_limits(workload, path, ours):
    """Print a row, and return whether it keeps to every limit."""
    patience = 3 * workload.most_seconds
    two = ours.later_run(*certify(path), "--jobs", 2, patience=patience)
    if two.seconds == np.inf:
        limit = f"{workload.most_seconds} s"
        print_row(workload.description, limit, *[""] * 5, f"stopped after {patience} s")
        return False
    one = ours.run(*certify(path), "--jobs", 1)
    speed_up = one.seconds / two.seconds
    faults = {
        "too slow": two.cpu_seconds > workload.most_seconds,
        "too much memory": two.megabytes > workload.most_megabytes,
        "silent too long": two.longest_silence > LONGEST_SILENCE,
        "no faster on two threads": one.seconds > LONG_RUN and speed_up < LEAST_SPEED_UP,
        "another report on two threads": one.output != two.output,
    }
    print_row(
        *(workload.description, f"{workload.most_seconds} s", f"{two.cpu_seconds:.1f} s"),
        *(f"{two.megabytes:.0f} MB", f"{two.longest_silence:.1f} s"),
        *(f"{one.seconds:.1f} s", f"{two.seconds:.1f} s"),
        ", ".join(fault for fault, is_so in faults.items() if is_so),
    )
    return not any(faults.values())


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice([*SMALL, *LARGE]))
@click.option("--rounds", default=3, show_default=True, help="Turns for each later run.")
def main(names, rounds):
    names, ours, is_met = names or [*SMALL, *LARGE], Version(CHECKOUT), {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if small := [name for name in names if name in SMALL]:
            release = Version.released(RELEASE, folder)
            print_header("Run", "Time", RELEASE, "Ratio", "Floor", "Goal", "scikit-learn script")
            for name in small:
                path = written(SMALL[name], folder)
                is_met[name] = against_release(SMALL[name], path, ours, release, rounds)
        if large := [name for name in names if name in LARGE]:
            usage = "Limit", "CPU time", "Peak memory", "Longest silence"
            print_header("Table", *usage, "`--jobs 1`", "`--jobs 2`", "Faults")
            for name in large:
                is_met[name] = against_limits(LARGE[name], written(LARGE[name], folder), ours)
    if missed := [name for name in is_met if not is_met[name]]:
        sys.exit(f"Missed: {', '.join(missed)}.")


if __name__ == "__main__":
    main()
