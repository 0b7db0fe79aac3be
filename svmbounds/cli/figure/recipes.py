"""Which study and which drawing make each figure. Only the command line may know both."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import pandas as pd
from matplotlib.figure import Figure

from svmbounds.experiments import apolloni as studies
from svmbounds.experiments.apolloni.settings import FULL_TRIALS, QUICK_TRIALS
from svmbounds.experiments.runner import StudyRunner
from svmbounds.figures import apolloni as drawings

Study: TypeAlias = Callable[[StudyRunner, float, int | None, bool], pd.DataFrame]


@dataclass(frozen=True)
class Recipe:
    """`study(runner, delta, trials, quick)` gives the table that `draw` and `summarise` take."""

    name: str
    study: Study
    draw: Callable[[pd.DataFrame], Figure]
    summarise: Callable[[pd.DataFrame], pd.DataFrame] | None

    def path(self, folder: Path, suffix: str) -> Path:
        return folder / f"figure-{self.name}.{suffix}"

    def redraw(self, path: Path) -> Figure:
        try:
            return self.draw(pd.read_csv(path))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(
                f"{path} does not hold the data of figure {self.name}: {problem}. "
                f"Make it again with: svmbounds figure {self.name}"
            ) from error


def recipe_for(name: str) -> Recipe:
    if name != "nu":
        return _RECIPES[name]
    # Only this figure needs the estimators, and with them scikit-learn.
    from svmbounds.experiments.steinwart.theorem import nu_study
    from svmbounds.figures.nu import draw_nu

    def study(runner: StudyRunner, delta: float, trials: int | None, quick: bool) -> pd.DataFrame:
        return nu_study(runner, trials=trials, quick=quick)

    return Recipe(name, study, draw_nu, summarise=None)


def _computed(table: Callable[..., pd.DataFrame]) -> Study:
    return lambda runner, delta, trials, quick: table(delta=delta)


def _trained(table: Callable[..., pd.DataFrame]) -> Study:
    return lambda runner, delta, trials, quick: table(
        runner, delta=delta, trials=trials or (QUICK_TRIALS if quick else FULL_TRIALS)
    )


_RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe(
            "1", _computed(studies.figure_1_table), drawings.draw_figure_1, studies.summarise_widths
        ),
        Recipe(
            "2", _computed(studies.figure_2_table), drawings.draw_figure_2, studies.summarise_widths
        ),
        Recipe(
            "3a",
            _trained(studies.figure_3a_table),
            drawings.draw_figure_3a,
            studies.summarise_figure_3a,
        ),
        Recipe(
            "3b",
            _trained(studies.figure_3b_table),
            drawings.draw_figure_3b,
            studies.summarise_figure_3b,
        ),
        Recipe(
            "4",
            _trained(studies.figure_4_table),
            drawings.draw_figure_4,
            studies.summarise_figure_4,
        ),
        Recipe(
            "5",
            _trained(studies.figure_5_table),
            drawings.draw_figure_5,
            studies.summarise_figure_5,
        ),
    )
}
