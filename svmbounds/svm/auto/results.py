"""Rank a search's trials, and lay them out as scikit-learn's searches do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from svmbounds._core.arrays import Floats, Indices, Reals

from .answering import decide
from .coupling import normalised
from .recipes import Recipe
from .scoring import OutOfFoldScorer
from .search import Trial


@dataclass(frozen=True)
class Results:
    """The trials, and how the model would answer from their probabilities.

    Attributes
    ----------
    held_out : the test rows of all the folds, end to end, by which each trial's arrays go.
    counts : how much each of those counts.
    log_factors : for each class, the log of its share of the population over its share of those.
    point : the operating point.
    """

    trials: Sequence[Trial]
    favourite: Recipe
    held_out: Indices
    counts: Floats
    log_factors: Floats
    point: Floats

    def table(self, scorer: OutOfFoldScorer | None) -> dict[str, Any]:
        """Give `cv_results_`. Without a `scorer`, the score is the negated log loss."""
        trials = self.trials
        losses = np.array([trial.total_loss for trial in trials]) / self.counts.sum()
        handicaps = np.array([trial.handicap for trial in trials]) / self.counts.sum()
        scores = -losses
        merits = np.zeros(len(trials))
        if scorer is not None:
            scores = np.array([scorer.score(self._logs(trial), self.point) for trial in trials])
            merits = np.nan_to_num(scores.round(12), nan=-np.inf)
        # The log loss with its handicap also settles the ties of any other score.
        order = np.lexsort(((losses + handicaps).round(9), -merits))
        params = [
            {"gamma": trial.gamma, "kernel": trial.recipe.kernel, "nu": trial.nu}
            for trial in trials
        ]
        is_favourite = [trial.recipe == self.favourite for trial in trials]
        return {
            "params": params,
            **{f"param_{name}": np.array([own[name] for own in params]) for name in params[0]},
            "scaling": np.array([trial.recipe.relevance for trial in trials], dtype=object),
            "mean_test_score": scores,
            "handicap": handicaps,
            "rank_test_score": (order.argsort() + 1).astype(np.int32),
            "status": np.full(len(trials), "converged"),
            "stage": np.where(is_favourite, "favourite", "rival"),
        }

    def probabilities(self, rows: int) -> Reals:
        """By trial, row and class; NaN for a row that no fold tested."""
        return self._by_row([np.exp(self._logs(trial)) for trial in self.trials], rows, np.nan)

    def answers(self, rows: int) -> tuple[Any, Reals | None]:
        """By trial and row, the class and, of two classes, the decision value."""
        decided = [decide(self._logs(trial), self.point) for trial in self.trials]
        predictions = self._by_row([codes for codes, _ in decided], rows, -1)
        predictions = predictions.astype(np.min_scalar_type(-len(self.point)))
        if len(self.point) > 2:
            return predictions, None
        return predictions, self._by_row([scores for _, scores in decided], rows, np.nan)

    def losses(self, rows: int) -> Reals:
        """By trial and row, the log loss with its share of the handicap."""
        losses = [trial.losses + trial.handicap / self.counts.sum() for trial in self.trials]
        return self._by_row(losses, rows, np.nan)

    def _logs(self, trial: Trial) -> Floats:
        """Give a trial's log probabilities for the population."""
        return normalised(trial.log_probabilities + self.log_factors)

    def _by_row(self, by_trial: list[Any], rows: int, missing: float) -> Reals:
        """A row that several folds test keeps its first answer."""
        tested, first_tests = np.unique(self.held_out, return_index=True)
        table = np.full((len(by_trial), rows, *by_trial[0].shape[1:]), missing, np.float32)
        for of_trial, values in zip(table, by_trial, strict=True):
            of_trial[tested] = values[first_tests]
        return table
