"""The cross-validated error over a search's grid."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from svmbounds.figures.search_grids import Grid, failure_key, loss_name, percent_losses, stage_grids
from svmbounds.figures.style import house_style, new_figure


@house_style()
def draw_search(cv_results: Mapping[str, Any], measure: str | None = None) -> Figure:
    """Draw `NuSearchCV.cv_results_`: a panel for each stage, with the winner framed.

    Parameters
    ----------
    cv_results : mapping
        The `cv_results_` of a fitted search.
    measure : str, optional
        What the search maximised, such as "AUC", if not the accuracy. It labels the scale.
    """
    grids = stage_grids(cv_results)
    widths = [len(grid.error.columns) + 1.5 for grid in grids]
    height = max(len(grid.error) for grid in grids)
    figure = new_figure(max(1.4 + 0.44 * sum(widths), 5.5), max(1.5 + 0.27 * height, 3.0))
    panels = figure.subplots(1, len(grids), width_ratios=widths, squeeze=False)[0]
    errors = percent_losses(cv_results)
    least = np.nanmin(errors)
    # The differences that matter are those near the best error.
    shades = PowerNorm(0.5, vmin=least, vmax=max(np.nanmax(errors), least + 1))
    for axes, grid in zip(panels, grids, strict=True):
        _draw_grid(axes, grid, shades)
    label = f"Cross-validated\n{loss_name(measure)} (%)"
    figure.colorbar(panels[0].images[0], ax=panels, label=label)
    key = f"Framed: the winner.  Blank: not tried.  {failure_key(cv_results)}"
    figure.supxlabel(key.strip(), fontsize=8)
    return figure


def _draw_grid(axes: Axes, grid: Grid, shades: Normalize) -> None:
    axes.imshow(grid.error, cmap="cividis_r", norm=shades, origin="lower", aspect="auto")
    for (row, column), error in np.ndenumerate(grid.error):
        is_dark = not np.isnan(error) and shades(error) > 0.5
        color = "white" if is_dark else "black"
        axes.text(
            column, row, grid.text.iat[row, column], ha="center", va="center", size=7.5, c=color
        )
    if grid.winner is not None:
        row, column = grid.winner
        frame = Rectangle((column - 0.5, row - 0.5), 1, 1, fill=False, edgecolor="black", lw=2)
        axes.add_patch(frame).set_clip_on(False)
    axes.set_xticks(range(len(grid.error.columns)), grid.text.columns, rotation=45, ha="right")
    axes.set_yticks(range(len(grid.error)), grid.text.index)
    axes.set_title(grid.title)
    axes.set_ylabel("ν", rotation=0, labelpad=10)
    axes.set_xlabel("γ" if any(grid.text.columns) else "")
    axes.grid(False)
