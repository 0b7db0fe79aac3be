"""Time and peak memory as the rows grow, threads, start-up and Ctrl-C. Linux only.

Each measurement runs in a fresh process, which is this script called with a task's name.
"""

import environment  # noqa: F401  # isort: skip

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from floors import Floors
from problems import twonorm
from timing import duration, print_header, print_row, race

RESULTS = Path(__file__).parent / "results" / "scale.csv"
# A fit may take the default `cache_size`, and so many times the size of its rows.
CACHE_MEGABYTES, MOST_COPIES_OF_DATA = 200, 3
SETTINGS = {"rbf": {"nu": 0.15, "gamma": 0.02}, "linear": {"nu": 0.3, "kernel": "linear"}}
SIZES = {
    "rbf": [1000, 3000, 10_000, 30_000, 100_000, 300_000],
    "linear": [1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000],
}


def in_fresh_process(task, *arguments, **variables):
    command = [sys.executable, __file__, task.__name__, json.dumps(arguments)]
    settings = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | variables
    return json.loads(subprocess.check_output(command, env=settings))


def resident_megabytes(field):
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) / 1024 for line in lines if line.startswith(field))


def one_fit(kernel, rows):
    from svmbounds import NuSVC

    model = NuSVC(**SETTINGS[kernel])
    for few_rows in (1200, 3000):  # Each loads the compiled code of another solver.
        model.fit(*twonorm(few_rows))
    X, y = twonorm(rows)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, started = resident_megabytes("VmRSS"), time.perf_counter()
    model.fit(X, y)
    seconds = time.perf_counter() - started
    return seconds, resident_megabytes("VmHWM") - before, X.nbytes / 2**20


def first_fit():
    """Seconds to import, then to fit and predict."""
    started = time.perf_counter()
    from svmbounds import NuSVC

    imported = time.perf_counter()
    X, y = twonorm(3000)
    NuSVC(nu=0.15, gamma=0.02, tol=1e-9).fit(X, y).predict(X)
    return imported - started, time.perf_counter() - imported


def longest_deafness():
    """The longest wait for a signal's handler, in fits that stress each compiled loop."""
    from svmbounds import NuSVC

    first_fit()
    NuSVC(**SETTINGS["linear"]).fit(*twonorm(3000))
    problems = [
        (twonorm(100_000), SETTINGS["rbf"]),
        (twonorm(1_000_000), SETTINGS["linear"]),
        (twonorm(20_000, 8), {"nu": 0.02, "gamma": 0.3}),
        (twonorm(3000, 3000), {"nu": 0.3}),
    ]
    heard = []
    signal.signal(signal.SIGALRM, lambda *_: heard.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    for problem, options in problems:
        NuSVC(**options).fit(*problem)
    signal.setitimer(signal.ITIMER_REAL, 0)
    return max(later - earlier for earlier, later in pairwise(heard))


def report_sizes(floors):
    print_header("Kernel", "Rows", "Time", "Peak memory beyond the data")
    lines = ["kernel,rows,seconds,peak_megabytes,allowed_megabytes"]
    for kernel, sizes in SIZES.items():
        for rows in sizes:
            seconds, peak, data = in_fresh_process(one_fit, kernel, rows)
            allowed = CACHE_MEGABYTES + MOST_COPIES_OF_DATA * data
            print_row(kernel, f"{rows:,}", duration(seconds), f"{peak:.0f} MB")
            floors.require(peak <= allowed, f"{kernel}, {rows:,} rows: over {allowed:.0f} MB")
            lines.append(f"{kernel},{rows},{seconds:.4g},{peak:.1f},{allowed:.1f}")
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text("\n".join(lines) + "\n")


def report_threads(floors):
    from svmbounds import NuSVC

    X, y = twonorm(100_000)
    models = {jobs: NuSVC(n_jobs=jobs, **SETTINGS["rbf"]) for jobs in (1, 2)}
    print_header("twonorm 100,000 × 20", "1 thread", "2 threads", "Speed-up")
    for name, work in {
        "fit": lambda model: model.fit(X, y).dual_coef_,
        "predict": lambda model: model.predict(X),
        "decision_function": lambda model: model.decision_function(X),
    }.items():
        jobs = {
            count: lambda model=model, work=work: work(model) for count, model in models.items()
        }
        seconds, results = race(jobs, rounds=3, clock=time.perf_counter)
        same = results[1].tolist() == results[2].tolist()
        floors.require(same, f"{name}: another result on two threads")
        print_row(f"`{name}`", *map(duration, seconds.values()), f"{seconds[1] / seconds[2]:.2f}×")


def report_startup():
    print_header("Run", "Import", "First fit and prediction")
    with tempfile.TemporaryDirectory() as cache:
        for name in ("first", "later"):
            print_row(name, *map(duration, in_fresh_process(first_fit, NUMBA_CACHE_DIR=cache)))
    wait = duration(in_fresh_process(longest_deafness))
    print(f"\nIn four large fits, the longest that Ctrl-C would have had to wait was {wait}.")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
    else:
        floors = Floors()
        report_sizes(floors)
        report_threads(floors)
        report_startup()
        floors.finish()
