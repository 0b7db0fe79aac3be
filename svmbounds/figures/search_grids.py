"""A search's results as one table of nu by gamma for each stage, for a picture or a terminal."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

FAILURES = {
    "infeasible": ("–", "nu too large for the classes"),
    "collapsed": ("×", "no margin"),
    "unconverged": ("?", "not converged"),
}


@dataclass(frozen=True)
class Grid:
    """`error` holds `percent_losses`, and `text` what to write in each cell and along the axes."""

    title: str
    error: pd.DataFrame
    text: pd.DataFrame
    winner: tuple[int, int] | None


def percent_losses(cv_results: Mapping[str, Any]) -> Any:
    """100 × (1 − score), or 100 × the loss if the scores are negated losses."""
    scores = np.asarray(cv_results["mean_test_score"])
    return 100 * ((np.nanmax(scores) >= 0) - scores)


def stage_grids(cv_results: Mapping[str, Any]) -> list[Grid]:
    """Split `NuSearchCV.cv_results_` by stage. A grid includes what other stages scored in it."""
    cells = pd.DataFrame(cv_results["params"]).assign(
        error=percent_losses(cv_results),
        **{name: cv_results[name] for name in ("status", "stage", "rank_test_score")},
    )
    has_width = "gamma" in cells
    if not has_width:
        cells["gamma"] = 0.0
    cells["text"] = [
        FAILURES[status][0] if status in FAILURES else f"{error:.1f}"
        for status, error in zip(cells["status"], cells["error"], strict=True)
    ]
    winner = cells.sort_values(
        ["rank_test_score", "gamma", "nu"], ascending=[True, True, False]
    ).iloc[0]
    # The stages of the automatic search share their values, and read better as one grid.
    is_staged = (cells["stage"] == "coarse").any()
    titles = [
        f"{stage.capitalize()} stage" if is_staged else "Settings tried" for stage in cells["stage"]
    ]
    if "scaling" in cv_results:
        recipes = zip(cells["kernel"], cv_results["scaling"], strict=True)
        titles = [kernel + (f", {scaling}" if scaling else "") for kernel, scaling in recipes]
    grids = []
    for title, own in cells.groupby(np.array(titles), sort=False):
        is_shared = cells["nu"].isin(own["nu"]) & cells["gamma"].isin(own["gamma"])
        inside = cells[is_shared] if is_staged else own
        error = inside.pivot(index="nu", columns="gamma", values="error")
        text = inside.pivot(index="nu", columns="gamma", values="text").fillna("")
        text.index = [f"{nu:.3g}" for nu in text.index]
        text.columns = [f"{gamma:.3g}" if has_width else "" for gamma in text.columns]
        position = None
        if winner.name in inside.index:
            position = (error.index.get_loc(winner["nu"]), error.columns.get_loc(winner["gamma"]))
        grids.append(Grid(title, error, text, position))
    return grids


def failure_key(cv_results: Mapping[str, Any]) -> str:
    """Explain the marks of the failures that occur."""
    present = set(cv_results["status"])
    return "   ".join(" ".join(FAILURES[status]) for status in FAILURES if status in present)


def loss_name(measure: str | None) -> str:
    """Say what the cells hold, if the search maximised `measure` and not the accuracy."""
    is_loss = measure is None or measure == "log loss" or measure.startswith("neg_")
    return (measure or "error").removeprefix("neg_") if is_loss else f"1 − {measure}"


def format_grids(cv_results: Mapping[str, Any], measure: str | None = None) -> str:
    """Draw the grids in plain text, with nu rising up the page as in the picture."""
    blocks = []
    for grid in stage_grids(cv_results):
        text = grid.text + " "
        if grid.winner is not None:
            text.iat[grid.winner] = f"{grid.text.iat[grid.winner]}*"
        corner = r"nu \ gamma" if any(text.columns) else "nu"
        text.columns = pd.Index([f"{label} " for label in text.columns], name=corner)
        lines = text.iloc[::-1].to_string().splitlines()
        title = f"{grid.title}: cross-validated {loss_name(measure)} in percent"
        blocks.append("\n".join([title, *map(str.rstrip, lines)]))
    return "\n\n".join([*blocks, f"* the winner   {failure_key(cv_results)}".strip()])
