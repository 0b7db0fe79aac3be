"""Figures 3a and 3b: the density of true errors between the ends of the interval."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from numpy.typing import ArrayLike

from svmbounds.figures.style import BLACK, BLUE, VERMILION, house_style, new_figure

from .parts import confidence, plain_numbers

# It starts well short of white, so that a cell with one fit shows.
_DENSITY = LinearSegmentedColormap.from_list("density", ["#CFE3F2", BLUE, "#04294A"])
_CELLS_PER_DECADE = 14
_COLUMN_RATIO = 1.17


@house_style()
def draw_figure_3a(table: pd.DataFrame) -> Figure:
    """Draw the true error against the sample size."""
    fits = table[table["outcome"] == "kept"]
    by_size = fits.groupby("m")
    sizes = np.array(list(by_size.groups))
    figure = new_figure(6.5, 4.6)
    axes = figure.subplots()
    # A column of cells round each size; the columns between them stay empty.
    edges = np.outer(sizes, [1 / _COLUMN_RATIO, _COLUMN_RATIO]).ravel()
    _draw_density(figure, axes, fits["m"], fits["error"], edges, fits["low"].min())
    _draw_lines(axes, by_size[["low", "high", "error"]].mean(), "lower end, (8)")
    axes.set(xscale="log", xlabel="training rows $m$")
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.xaxis.set_minor_locator(NullLocator())
    title = f"Hard margins with three support vectors, and their {confidence(table)} interval"
    below = f"{(fits['error'] < fits['low']).sum():,} below"
    _caption(figure, axes, title, table, below)
    return figure


@house_style()
def draw_figure_3b(table: pd.DataFrame) -> Figure:
    """Draw the true error against the number of support vectors plus training errors."""
    fits = table[table["outcome"] == "kept"]
    count = fits["support_vectors"] + fits["training_errors"]
    figure = new_figure(6.5, 4.6)
    axes = figure.subplots()
    edges = np.arange(count.min() - 0.5, count.max() + 1)
    _draw_density(figure, axes, count, fits["error"], edges, fits["low_line"].min())
    lines = fits.groupby(count)[["low_line", "high", "error"]].mean()
    _draw_lines(axes, lines.rename(columns={"low_line": "low"}), "lower end, (8) at $t$ = 0")
    axes.set_xlabel("support vectors plus training errors, $s + t$")
    title = (
        f"Linear ν-SVMs on {table['m'].iloc[0]} rows labelled by paraboloids, "
        f"and their {confidence(table)} interval"
    )
    below = (
        f"{(fits['error'] < fits['low_line']).sum():,} below the line, "
        f"{(fits['error'] < fits['low']).sum():,} below (8) at their own $t$"
    )
    _caption(figure, axes, title, table, below)
    return figure


def _draw_density(
    figure: Figure, axes: Axes, x: pd.Series, error: pd.Series, x_edges: ArrayLike, low: float
) -> None:
    # A counted error can be 0, which a logarithmic axis lacks: it joins the lowest cell.
    floor = error[error > 0].to_numpy().min(initial=low) / 1.5
    cells = int(np.ceil(-np.log10(floor) * _CELLS_PER_DECADE))
    y_edges = np.geomspace(floor, 1, cells + 1)
    counts, _, _ = np.histogram2d(x, error.clip(lower=floor), bins=[np.asarray(x_edges), y_edges])
    mesh = axes.pcolormesh(
        x_edges,
        y_edges,
        np.ma.masked_equal(counts.T, 0),
        cmap=_DENSITY,
        norm=LogNorm(1, max(counts.max(), 10)),
        rasterized=True,
    )
    figure.colorbar(mesh, label="fits in a cell", format=plain_numbers(), aspect=30, pad=0.02)
    axes.set(yscale="log", ylim=(floor, 1), ylabel="true error")
    axes.yaxis.set_major_formatter(plain_numbers())


def _draw_lines(axes: Axes, lines: pd.DataFrame, low_label: str) -> None:
    axes.plot(lines["high"], color=BLACK, label="upper end, (7)")
    axes.plot(lines["low"], color=BLACK, linestyle="--", label=low_label)
    axes.plot(
        lines["error"], "o", color=VERMILION, markerfacecolor="white", label="mean true error"
    )


def _caption(figure: Figure, axes: Axes, title: str, table: pd.DataFrame, below: str) -> None:
    fits = table[table["outcome"] == "kept"]
    above = (fits["error"] > fits["high"]).sum()
    figure.suptitle(title)
    axes.set_title(
        f"{len(fits):,} fits, and {len(table) - len(fits):,} dropped draws\n"
        f"{above:,} above, {below}",
        fontsize="medium",
    )
    figure.legend(loc="outside lower center", ncols=3)
