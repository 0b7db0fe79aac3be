"""The data behind Figures 1 to 5 of Apolloni et al., "Tight bounds for SVM classification error".

`figure_*_table` gives what `svmbounds.figures.apolloni.draw_figure_*` draws, and `summarise_*` the
numbers that judge the paper's claim. In every table `delta` is the chance of a miss. Those that
train take a `StudyRunner`, which holds the seed, the workers and the checkpoints.
"""

from .complexity import figure_3b_table, summarise_figure_3b
from .detail import figure_4_table, summarise_figure_4
from .dimension import figure_5_table, summarise_figure_5
from .sample_size import figure_3a_table, summarise_figure_3a
from .widths import figure_1_table, figure_2_table, summarise_widths

__all__ = [
    "figure_1_table",
    "figure_2_table",
    "figure_3a_table",
    "figure_3b_table",
    "figure_4_table",
    "figure_5_table",
    "summarise_figure_3a",
    "summarise_figure_3b",
    "summarise_figure_4",
    "summarise_figure_5",
    "summarise_widths",
]
