"""Draw the trainer's time and memory against the number of rows, from the recorded benchmark."""

from pathlib import Path

import pandas as pd

from svmbounds.cli.outputs import save_figure
from svmbounds.figures.style import GREY, house_style, new_figure, series

PLOTS = Path(__file__).parent
NAMES = {"rbf": "Gaussian, ν = 0.15, γ = 0.02", "linear": "linear, ν = 0.3"}


@house_style()
def draw(table):
    figure = new_figure(7.5, 3.4)
    time, memory = figure.subplots(1, 2, sharex=True)
    for index, (kernel, name) in enumerate(NAMES.items()):
        own = table[table.kernel == kernel]
        time.loglog(own.rows, own.seconds, label=name, **series(index))
        memory.semilogx(own.rows, own.peak_megabytes, **series(index))
    allowed = table.groupby("rows").allowed_megabytes.first()
    memory.plot(allowed, color=GREY, linestyle=":", label="cache_size + 3 × the data")
    time.set(xlabel="Rows of twonorm, 20 features", ylabel="Seconds to fit, one thread")
    memory.set(xlabel="Rows of twonorm, 20 features", ylabel="Peak memory beyond the data (MB)")
    figure.legend(loc="outside upper center", ncols=3)
    return figure


if __name__ == "__main__":
    results = PLOTS.parent / "benchmarks" / "results" / "scale.csv"
    save_figure(draw(pd.read_csv(results)), PLOTS / "scale.png")
