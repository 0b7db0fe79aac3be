"""Figures 1 and 2: the paper's interval beside Vapnik's."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from svmbounds.figures.style import BLACK, BLUE, GREY, house_style, new_figure

from .parts import confidence

_PAPER = "Algorithmic Inference, (7) and (8)"
_VAPNIK = "Vapnik, (9)"
_PALE = "#E3E3E3"


@house_style()
def draw_figure_1(table: pd.DataFrame) -> Figure:
    """Draw both ends of both intervals as surfaces over `t` and `d`, in a panel for each `m`."""
    figure = new_figure(6.5, 6.4)
    # The layout engine does not see the labels of a z axis.
    figure.set_layout_engine("constrained", rect=(0, 0, 0.95, 1), wspace=0.1)
    panels = figure.subplots(2, 2, subplot_kw={"projection": "3d", "computed_zorder": False})
    grey = {"color": _PALE, "edgecolor": GREY, "alpha": 0.75}
    black = {"color": BLACK, "edgecolor": "#B0B0B0"}
    for axes, (m, rows) in zip(panels.flat, table.groupby("m"), strict=True):
        # From the bottom up, since the view is from above and the surfaces never cross.
        for end, look in (("vc_low", grey), ("low", black), ("high", black), ("vc_high", grey)):
            t, d, z = _grids(rows, end)
            axes.plot_surface(t, d, z, linewidth=0.3, shade=False, **look)
        axes.view_init(elev=9, azim=-58)
        axes.set_box_aspect((4, 4, 3.8), zoom=0.93)
        axes.set(xlabel="training errors $t$", ylabel="detail $d$")
        axes.set_zlabel("error probability", labelpad=9)
        axes.set_title(f"$m$ = {m:,}", y=0.95)
        axes.locator_params(nbins=4)
        axes.tick_params(labelsize=8, pad=0)
        axes.tick_params(axis="z", pad=5)
    keys = [Patch(color=BLACK, label=_PAPER), Patch(facecolor=_PALE, edgecolor=GREY, label=_VAPNIK)]
    figure.legend(handles=keys, loc="outside lower center", ncols=2)
    figure.suptitle(f"Ends of two-sided {confidence(table)} intervals")
    return figure


@house_style()
def draw_figure_2(table: pd.DataFrame) -> Figure:
    """Draw both intervals against `t` at one detail, in a panel for each `m`."""
    figure = new_figure(6.5, 5.2)
    panels = figure.subplots(2, 2, sharex=True)
    vapnik: dict[str, Any] = {"color": GREY, "linestyle": "--"}
    zero: dict[str, Any] = {"color": BLUE, "linestyle": ":", "linewidth": 1}
    for axes, (m, rows) in zip(panels.flat, table.groupby("m"), strict=True):
        axes.plot(rows["t"], rows[["vc_low", "vc_high"]], **vapnik)
        axes.plot(rows["t"], rows[["low", "high"]], color=BLACK, linewidth=1.1)
        for limit in (0, 1) if rows["vc_high"].max() > 1 else (0,):
            axes.axhline(limit, zorder=1, **zero)
        axes.set_title(f"$m$ = {m:,}")
        axes.margins(x=0)
    for axes in panels[-1]:
        axes.set_xlabel("training errors $t$")
    for axes in panels[:, 0]:
        axes.set_ylabel("error probability")
    keys = [
        Line2D([], [], color=BLACK, label=_PAPER),
        Line2D([], [], label=_VAPNIK, **vapnik),
        Line2D([], [], label="0 and 1", **zero),
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=3)
    figure.suptitle(
        f"Ends of two-sided {confidence(table)} intervals at $d$ = {table['d'].iloc[0]}"
    )
    return figure


def _grids(rows: pd.DataFrame, end: str) -> list[Any]:
    """Return `t`, `d` and one end of an interval, each as a matrix over `t` and `d`."""
    ordered = rows.sort_values(["t", "d"])
    return [ordered[name].to_numpy().reshape(rows["t"].nunique(), -1) for name in ("t", "d", end)]
