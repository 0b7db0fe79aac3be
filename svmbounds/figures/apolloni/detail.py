"""Figure 4: misses against ν."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from svmbounds.figures.style import GREEN, GREY, house_style, new_figure, series

from .parts import confidence, plot_share

_RULES = {
    "support": "$d = s$",
    "support_less_one": "$d = s - 1$",
    "free_less_one": "$d$ = free support vectors − 1",
}
# The curves often coincide; a nudge along ν keeps each marker in sight.
_NUDGE = 0.007


@house_style()
def draw_figure_4(table: pd.DataFrame) -> Figure:
    """Draw the share of fits outside the interval, and the shares above and below it."""
    delta = table["delta"].iloc[0]
    figure = new_figure(6.5, 5.8)
    panels = figure.subplot_mosaic([["outside", "outside"], ["above", "below"]])
    for index, (rule, label) in enumerate(_RULES.items()):
        rows = table[table["detail"] == rule]
        nu = rows["nu"] + (index - 1) * _NUDGE
        plot_share(panels["outside"], rows, nu, "outside", label=label, **series(index))
        plot_share(panels["above"], rows, nu, "above", **series(index))
    # (8) does not involve the detail, so any rule's rows serve.
    plot_share(panels["below"], rows, rows["nu"], "below", color=GREEN, marker="D", linestyle=":")

    for side, title, share, name in (
        ("outside", "Outside the interval", delta, "δ"),
        ("above", "Above the upper end", delta / 2, "δ/2"),
        ("below", "Below the lower end, for any $d$", delta / 2, "δ/2"),
    ):
        axes = panels[side]
        _mark_allowance(axes, share, name)
        sides = ["outside"] if side == "outside" else ["above", "below"]
        top = max(share, *(table[f"{each}_share_high"].max() for each in sides))
        axes.set(title=title, xlabel="ν", ylabel="share of fits", ylim=(0, 1.15 * top))
    figure.legend(loc="outside lower center", ncols=3)
    figure.suptitle(
        f"Misses of the {confidence(table)} interval: $m$ = {table['m'].iloc[0]}, "
        f"{table['trials'].min():,} fits a point, 95% error bars"
    )
    return figure


def _mark_allowance(axes: Axes, share: float, name: str) -> None:
    """Draw the share of misses that the confidence level allows."""
    axes.axhline(share, color=GREY, linewidth=1)
    axes.annotate(
        f"allowed: {name}",
        (0, share),
        xycoords=("axes fraction", "data"),
        xytext=(4, 3),
        textcoords="offset points",
    )
