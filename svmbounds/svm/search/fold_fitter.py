"""Cross-validation by a model for each fold, where the folds can share nothing.

That is so when each fold selects its own features, and when a scorer needs the model itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import get_scorer

from svmbounds._core.arrays import Indices
from svmbounds.svm.estimators import NuSVC
from svmbounds.svm.kernels.facts import kernel_facts
from svmbounds.svm.selection import FeatureSelector

from .cold_folds import ColdFolds, FoldOutput
from .fold_scorer import Cell, cell_of
from .scoring import FAST_SCORINGS, Scoring
from .splits import SearchData


class FoldFitter:
    """Stands in for a `FoldScorer`."""

    def __init__(
        self, template: NuSVC, data: SearchData, scoring: Scoring, select: int | None
    ) -> None:
        self._template = clone(template).set_params(n_jobs=None)
        self._data = data
        self._scorer = None if scoring in FAST_SCORINGS else get_scorer(scoring)
        trains, has_scores = [train for train, _ in data.splits], len(data.classes) == 2
        self._folds = ColdFolds(template, data.X, data.y, trains, data.sample_weight, has_scores)
        self._selectors = [
            select and FeatureSelector(select).fit(data.X[train], data.labels[train])
            for train in trains
        ]

    def score(self, gamma: float, nus: Sequence[float]) -> list[Cell]:
        """One cell for each ν. A cell stops at its first fold that fails."""
        cells: dict[float, Cell] = {}
        collapsed = False
        for nu in sorted(nus, reverse=True):
            cells[nu] = Cell("collapsed") if collapsed else self._cell(gamma, nu)
            collapsed = cells[nu].status == "collapsed"  # The margin only shrinks with ν.
        return [cells[nu] for nu in nus]

    def _cell(self, gamma: float, nu: float) -> Cell:
        scores: list[float] = []
        cell = cell_of(self._outputs(clone(self._template).set_params(nu=nu, gamma=gamma), scores))
        return replace(cell, scores=scores or None)

    def _outputs(self, model: NuSVC, scores: list[float]) -> Iterator[FoldOutput]:
        """Each fold's output. The scorer's verdict on its model is added to `scores`."""
        data, is_gram = self._data, kernel_facts(model.kernel).is_precomputed
        for index, (train, test) in enumerate(data.splits):
            selector = self._selectors[index]
            X = data.X[:, selector.support_] if selector else data.X
            yield self._folds.from_rows(model, index, test, X)
            if self._scorer is not None:
                rows = X[np.ix_(test, train)] if is_gram else X[test]
                scores.append(apply_scorer(self._scorer, model, rows, data, test))


def apply_scorer(scorer: Any, model: Any, rows: Any, data: SearchData, test: Indices) -> float:
    """Score a fold's model on its test rows, with their weights if those differ."""
    weighted = {"sample_weight": data.sample_weight[test]} if np.ptp(data.sample_weight) else {}
    return float(scorer(model, rows, data.y[test], **weighted))
