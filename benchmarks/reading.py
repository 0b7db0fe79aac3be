"""Time `read_table` beside `pandas.read_csv` on a million rows of 20 columns.

Run: python benchmarks/reading.py [ROWS]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from svmbounds import read_table

REPEATS = 3


def cases(rows):
    """Yield each case's name and table, the format for pandas, and the options for us."""
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(size=(rows, 19)).round(5)).add_prefix("x")
    clean = numbers.assign(label=rng.choice([-1, 1], rows))
    yield "numbers", clean, {}, {}
    yield "semicolons, decimal commas", clean, {"sep": ";", "decimal": ","}, {}
    yield "whitespace", clean, {"sep": " "}, {}
    yield "small integers", (2 * clean).round().astype(int), {}, {}
    mixed = numbers.assign(
        x0=rng.choice(["north", "south", "east", "west"], rows),
        x1=numbers["x1"].mask(rng.random(rows) < 0.01),
        label=rng.choice(["sick", "well"], rows),
    )
    yield "text and gaps", mixed, {}, {"missing": "impute"}


def cpu_seconds(read, path, options):
    start = time.process_time()
    read(path, **options)
    return time.process_time() - start


def main(rows):
    print(f"{rows:,} rows of 20 columns; CPU seconds, best of {REPEATS} interleaved runs")
    print(f"{'file':28}{'pandas':>8}{'ours':>8}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, table, dialect, options in cases(rows):
            table.to_csv(path, index=False, **dialect)
            runs = [
                (cpu_seconds(pd.read_csv, path, dialect), cpu_seconds(read_table, path, options))
                for _ in range(REPEATS)
            ]
            theirs, ours = np.min(runs, axis=0)
            print(f"{name:28}{theirs:8.2f}{ours:8.2f}{ours / theirs:8.2f}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
