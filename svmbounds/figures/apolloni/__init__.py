"""Figures 1 to 5 of Apolloni et al., drawn from the tables of `svmbounds.experiments.apolloni`.

`draw_figure_4` takes `figure_4_table`, fresh or read back from the figure's CSV file, and so on.
"""

from .detail import draw_figure_4
from .dimension import draw_figure_5
from .scatter import draw_figure_3a, draw_figure_3b
from .widths import draw_figure_1, draw_figure_2

__all__ = [
    "draw_figure_1",
    "draw_figure_2",
    "draw_figure_3a",
    "draw_figure_3b",
    "draw_figure_4",
    "draw_figure_5",
]
