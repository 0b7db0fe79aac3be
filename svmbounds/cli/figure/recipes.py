"""Which study and which drawing make each figure. Only the command line may know both."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from svmbounds.experiments import apolloni as studies
from svmbounds.experiments.apolloni.settings import FULL_TRIALS, QUICK_TRIALS
from svmbounds.experiments.runner import StudyRunner
from svmbounds.figures import apolloni as drawings

# Each figure's study, drawing and summary.
_OF_THE_PAPER: dict[str, tuple[Any, ...]] = {
    "1": (studies.figure_1_table, drawings.draw_figure_1, studies.summarise_widths),
    "2": (studies.figure_2_table, drawings.draw_figure_2, studies.summarise_widths),
    "3a": (studies.figure_3a_table, drawings.draw_figure_3a, studies.summarise_figure_3a),
    "3b": (studies.figure_3b_table, drawings.draw_figure_3b, studies.summarise_figure_3b),
    "4": (studies.figure_4_table, drawings.draw_figure_4, studies.summarise_figure_4),
    "5": (studies.figure_5_table, drawings.draw_figure_5, studies.summarise_figure_5),
}
_WITHOUT_TRAINING = ("1", "2")


@dataclass(frozen=True)
class Recipe:
    """`run` gives the table that `draw` and `summarise` take."""

    name: str
    study: Callable[..., pd.DataFrame]
    draw: Callable[[pd.DataFrame], Figure]
    summarise: Callable[[pd.DataFrame], pd.DataFrame] | None

    def run(
        self, runner: StudyRunner, delta: float, trials: int | None, quick: bool
    ) -> pd.DataFrame:
        if self.name == "nu":
            return self.study(runner, trials=trials, quick=quick)
        if self.name in _WITHOUT_TRAINING:
            return self.study(delta=delta)
        trials = trials or (QUICK_TRIALS if quick else FULL_TRIALS)
        return self.study(runner, delta=delta, trials=trials)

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
        return Recipe(name, *_OF_THE_PAPER[name])
    # Only this figure needs the estimators, and with them scikit-learn.
    from svmbounds.experiments.steinwart.theorem import nu_study
    from svmbounds.figures.nu import draw_nu

    return Recipe(name, nu_study, draw_nu, summarise=None)
