"""Time `svmbounds certify` with its defaults on two cores, and check that its cost follows the job.

It compares the command with a release and a scikit-learn script, and one thread with two. It then
takes ten times the classes or columns, and two tables that could fill the memory. Name some rows to
run only those. It fails if a floor or a limit is missed.
"""

import re
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
from processes import CHECKOUT, Version
from tables import clusters, mixed, scattered, thresholds, two_classes
from timing import print_header, print_row

RELEASE = "79f9bd9"
SCRIPT = CHECKOUT / "benchmarks" / "grid_search.py"
LIBRARIES = ("sklearn", "sklearnex")  # The script's time is that of the faster.

MOST_MEGABYTES = 900
MOST_MEGABYTES_IF_LARGE = 2048
LONG_RUN = 10.0  # Over this many seconds on one thread, a second thread must help.
LEAST_SPEED_UP = 1.4
MOST_CORES_OF_ONE_JOB = 1.02
LONGEST_SILENCE = 10.0
TIME_LEFT = re.compile(rb"about \d+ (s|min) left")


class Table(NamedTuple):
    description: str
    draw: Callable


def many_classes(rows, classes):
    description = f"{rows:,} × 10, {classes} classes"
    return Table(description, partial(clusters, rows=rows, classes=classes))


def wide(columns):
    return Table(f"300 × {columns:,}", partial(two_classes, rows=300, features=columns, apart=7))


def mostly_empty(columns):
    return Table(f"100 sparse rows, {columns:,} columns", partial(scattered, columns=columns))


SMALL = Table("400 mixed rows", partial(mixed, rows=400))
HUNDRED_CLASSES = many_classes(2000, 100)
WIDE = wide(20_000)

# The floors are shares of the release's time. The small table's goals are shares of the script's
# time, and the other goals of the release's.
FIRST_RUN = 1.1, 1.0
LATER_RUNS = 1.1, 0.5
FLOORS_AND_GOALS = {
    "30-classes": (many_classes(2000, 30), 0.5, 0.25),
    "100-classes": (HUNDRED_CLASSES, 0.3, 0.15),
    "wide": (WIDE, 0.5, 0.25),
    "long": (Table("20,000 mixed rows", partial(mixed, rows=20_000)), 0.4, 0.25),
}

# A table, one with ten times as much of something, and the most times that CPU time and memory may
# grow. A row is then in ten times the pairs of classes, or has ten times the values; an empty
# column needs no work at all.
GROWTH = {
    "more-classes": (many_classes(2000, 10), HUNDRED_CLASSES, 10, 3),
    "more-columns": (wide(2000), WIDE, 10, 3),
    "empty-columns": (mostly_empty(2**25 // 10), mostly_empty(2**25), 1.25, 1.1),
}

# Each has a text that its JSON must hold, or it would not test what it is here for.
VERY_LONG = Table("200,000 × 10, a Laplacian winner", partial(thresholds, rows=200_000))
LARGE = {
    "300-classes": (many_classes(3000, 300), '"class 299"'),
    "very-long": (VERY_LONG, '"kernel": "laplacian"'),
}

ROWS = ("small", *FLOORS_AND_GOALS, *GROWTH, *LARGE)


class Bench:
    """Each part prints a table of some rows, and yields its faults. The parts share their runs."""

    def __init__(self, folder, rounds):
        self._folder = folder
        self._rounds = rounds
        self._ours = Version(CHECKOUT, folder)
        self._release = Version.released(RELEASE, folder)
        self._path = cache(self._write)
        self._usages = {}  # by table and jobs
        # The libraries get their bytecode, which pip would have written as it installed them.
        self._ours.run(*self._command(SMALL, 2))

    def speed(self, names):
        print_header("Run", "Time", RELEASE, "Ratio", "Floor", "Goal", "Script", "Memory", "Faults")
        for name in names:
            if name == "small":
                yield from self._speed_on_the_small_table()
                continue
            table, floor, goal = FLOORS_AND_GOALS[name]
            ours, released = self._take_turns(table)
            # Once the script has taken as long as we did, it has lost.
            script = self._script_seconds(table, 2, patience=ours.seconds)
            faults = {"slower than the script": script < ours.seconds}
            shown = f"{script:.1f} s" if script < np.inf else "slower"
            yield from _speed_row(table.description, ours, released, floor, goal, shown, faults)

    def _take_turns(self, table):
        """Give our best run and the release's. Ours on one thread takes its turns with them."""
        turns = [
            (
                self._later_run(table, 2),
                self._release.later_run(*self._command(table, 2)),
                self._later_run(table, 1),
            )
            for _ in range(self._rounds)
        ]
        two, released, one = map(min, zip(*turns, strict=True))
        self._usages |= {(table, 2): two, (table, 1): one}
        return two, released

    def _speed_on_the_small_table(self):
        self._ours.forget_compiled_code()
        turns = [
            [version.run(*self._command(SMALL, 2)) for version in (self._ours, self._release)]
            for _ in range(1 + self._rounds)
        ]
        best_later = [min(of_version) for of_version in zip(*turns[1:], strict=True)]
        script = min(self._script_seconds(SMALL, 1) for _ in range(2))
        for name, usages, (floor, goal) in (
            ("first run", turns[0], FIRST_RUN),
            ("later runs", best_later, LATER_RUNS),
        ):
            description = f"{SMALL.description}, {name}"
            of_script = f"{goal:g} of the script"
            yield from _speed_row(description, *usages, floor, of_script, f"{script:.1f} s", {})

    def threads(self, names):
        print_header("Table", "`--jobs 1`", "Cores used", "`--jobs 2`", "Speed-up", "Faults")
        for name in names:
            table, *_ = (FLOORS_AND_GOALS | LARGE)[name]
            two, one = self._usage(table, 2), self._usage(table, 1)
            cores = one.cpu_seconds / one.seconds
            speed_up = one.seconds / two.seconds
            faults = {
                "one job uses more than one core": cores > MOST_CORES_OF_ONE_JOB,
                "two threads gain too little": one.seconds > LONG_RUN and speed_up < LEAST_SPEED_UP,
                "another report on two threads": one.output != two.output,
            }
            cells = f"{one.seconds:.1f} s", f"{cores:.2f}", f"{two.seconds:.1f} s"
            yield from _row(table.description, *cells, f"{speed_up:.2f}", faults=faults)

    def growth(self, names):
        print_header("From", "To", "CPU time", "Limit", "Memory", "Limit", "Faults")
        for name in names:
            smaller, larger, most_time, most_memory = GROWTH[name]
            before, after = self._usage(smaller, 2), self._usage(larger, 2)
            time = after.cpu_seconds / before.cpu_seconds
            memory = after.megabytes / before.megabytes
            faults = {
                "time grows too fast": time > most_time,
                "memory grows too fast": memory > most_memory,
            }
            cells = f"{time:.2f}×", f"{most_time}×", f"{memory:.2f}×", f"{most_memory}×"
            yield from _row(smaller.description, larger.description, *cells, faults=faults)

    def large(self, names):
        print_header("Table", "Time", "Memory", "Longest silence", "Faults")
        for name in names:
            table, text = LARGE[name]
            usage = self._usage(table, 2)
            faults = {
                "too much memory": usage.megabytes > MOST_MEGABYTES_IF_LARGE,
                "silent too long": usage.longest_silence > LONGEST_SILENCE,
                "never says how long is left": not TIME_LEFT.search(usage.notes),
                f"the report lacks {text}": text.encode() not in usage.output,
            }
            cells = f"{usage.seconds:.0f} s", f"{usage.megabytes:.0f} MB"
            silence = f"{usage.longest_silence:.1f} s"
            yield from _row(table.description, *cells, silence, faults=faults)

    def _write(self, table):
        drawn = table.draw(np.random.default_rng(0))
        name = re.sub(r"\W+", "-", table.description)
        if isinstance(drawn, str):
            path = self._folder / f"{name}.svm"
            path.write_text(drawn)
        else:
            path = self._folder / f"{name}.csv"
            drawn.to_csv(path, index=False)
        return path

    def _command(self, table, jobs):
        return "-m", "svmbounds", "certify", self._path(table), "--jobs", jobs

    def _usage(self, table, jobs):
        if (table, jobs) not in self._usages:
            self._usages[table, jobs] = self._later_run(table, jobs)
        return self._usages[table, jobs]

    def _later_run(self, table, jobs):
        # The JSON has every digit, by which runs on one thread and on two are compared.
        return self._ours.later_run(*self._command(table, jobs), "--json")

    def _script_seconds(self, table, jobs, patience=3600):
        return min(
            self._ours.run(SCRIPT, self._path(table), jobs, library, patience=patience).seconds
            for library in LIBRARIES
        )


def _speed_row(description, ours, released, floor, goal, script, further_faults):
    ratio = ours.seconds / released.seconds
    faults = {"misses the floor": ratio > floor, "too much memory": ours.megabytes > MOST_MEGABYTES}
    times = f"{ours.seconds:.1f} s", f"{released.seconds:.1f} s", f"**{ratio:.2f}**"
    memory = f"{ours.megabytes:.0f} MB"
    return _row(description, *times, floor, goal, script, memory, faults=faults | further_faults)


def _row(description, *cells, faults):
    """Print a row, and give those of its `faults` that hold."""
    found = [fault for fault, holds in faults.items() if holds]
    print_row(description, *cells, ", ".join(found))
    return [f"{description}: {fault}" for fault in found]


@click.command(help=__doc__)
@click.argument("rows", nargs=-1, type=click.Choice(ROWS))
@click.option("--rounds", default=3, show_default=True, help="Turns of ours and the release's.")
def main(rows, rounds):
    faults = []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), rounds)
        for part, names in (
            (bench.speed, ["small", *FLOORS_AND_GOALS]),  # The first run must come first.
            (bench.threads, FLOORS_AND_GOALS | LARGE),
            (bench.growth, GROWTH),
            (bench.large, LARGE),
        ):
            if chosen := [name for name in names if name in rows or not rows]:
                faults += part(chosen)
    if faults:
        sys.exit("\n".join(["", *faults]))


if __name__ == "__main__":
    main()
