"""Figures 1 and 2: the paper's interval, (7) and (8), beside Vapnik's, (9). Nothing is trained."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from svmbounds.bounds import confidence_interval, vc_interval

from .settings import PAPER_DELTA

SAMPLE_SIZES = (100, 1_000, 10_000, 1_000_000)
MOST_ERRORS = 50
SECTION_DETAIL = 4


def figure_1_table(*, delta: float = PAPER_DELTA) -> pd.DataFrame:
    """Return both intervals over sample size `m`, training errors `t` and detail `d`."""
    return _both_intervals(range(0, MOST_ERRORS + 1, 5), range(1, 41, 3), delta)


def figure_2_table(*, delta: float = PAPER_DELTA) -> pd.DataFrame:
    """Return the sections of Figure 1 at `d = 4`."""
    return _both_intervals(range(MOST_ERRORS + 1), [SECTION_DETAIL], delta)


def summarise_widths(table: pd.DataFrame) -> pd.DataFrame:
    """Say, for each `m`, how many times wider (9) is: as printed, and clipped to [0, 1]."""
    width = table["high"] - table["low"]
    compared = table.assign(
        ratio=(table["vc_high"] - table["vc_low"]) / width,
        clipped=(table["vc_high"].clip(upper=1) - table["vc_low"].clip(lower=0)) / width,
        leaves=(table["vc_low"] < 0) | (table["vc_high"] > 1),
        gap=table["vc_high"] - table["high"],
    )
    return compared.groupby("m", as_index=False).agg(
        least_ratio=("ratio", "min"),
        median_ratio=("ratio", "median"),
        most_ratio=("ratio", "max"),
        least_clipped_ratio=("clipped", "min"),
        median_clipped_ratio=("clipped", "median"),
        vc_leaves_unit_share=("leaves", "mean"),
        widest_upper_gap=("gap", "max"),
    )


def _both_intervals(errors: Iterable[int], details: Iterable[int], delta: float) -> pd.DataFrame:
    grids = np.meshgrid(SAMPLE_SIZES, list(errors), list(details), indexing="ij")
    m, t, d = (grid.ravel() for grid in grids)
    low, high = confidence_interval(m, t, d, delta)
    vc_low, vc_high = vc_interval(m, t, d, delta, clip=False)
    ends = {"low": low, "high": high, "vc_low": vc_low, "vc_high": vc_high}
    return pd.DataFrame({"delta": delta, "m": m, "t": t, "d": d, **ends})
