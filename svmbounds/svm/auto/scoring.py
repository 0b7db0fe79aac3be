"""Give a search's out-of-fold answers to any of scikit-learn's scorers."""

import threading
import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer

from svmbounds._core.arrays import Floats, Indices
from svmbounds.svm.matrices import Matrix
from svmbounds.svm.scoring import Scoring

from .answering import decide

# The filters of warnings are global. Two threads that change them in turn could leave them changed.
_FILTERS = threading.RLock()


class _Replay(ClassifierMixin, BaseEstimator):
    """Stands in for the folds' models, and repeats what they said of their held-out rows."""

    def __init__(self, X: Matrix, classes: Any, log_probabilities: Floats, point: Floats) -> None:
        self.X = X
        self.classes_ = self.classes = classes
        self.log_probabilities = log_probabilities
        self.point = point

    def predict(self, X: Matrix) -> Any:
        return self.classes_[decide(self._logs_of(X), self.point)[0]]

    def decision_function(self, X: Matrix) -> Floats:
        return decide(self._logs_of(X), self.point)[1]

    def predict_proba(self, X: Matrix) -> Floats:
        return np.exp(self._logs_of(X))

    def _logs_of(self, X: Matrix) -> Floats:
        if X is not self.X:
            raise ValueError(
                "A scorer for the default model can ask only about the rows that it is given. "
                "Pass X to the model as it is."
            )
        return self.log_probabilities


class OutOfFoldScorer:
    """Scores the held-out rows of all the folds together, so a fold may lack any class."""

    def __init__(
        self,
        scoring: Scoring,
        X: Matrix,
        codes: Indices,
        weights: Floats,
        classes: Any,
        positive: int,
    ) -> None:
        self._scorer = get_scorer(scoring)
        self._X = X
        self._weights = {"sample_weight": weights} if np.ptp(weights) > 1e-9 * weights[0] else {}
        self._classes = classes
        self._order = np.arange(len(classes))
        if isinstance(scoring, str):
            # The named scorers take the label 1 for the positive class.
            self._classes = np.arange(len(classes))
            if len(classes) == 2 and positive == 0:
                self._order = self._order[::-1]
        self._y = self._classes[self._order[codes]]

    def score(self, log_probabilities: Floats, point: Floats) -> float:
        """Give the score, or NaN if the held-out rows lack a class that it needs."""
        logs = log_probabilities[:, self._order].clip(np.log(np.finfo(float).tiny))
        model = _Replay(self._X, self._classes, logs, point[self._order])
        with _FILTERS, warnings.catch_warnings():
            # A setting that never answers some class just scores badly.
            warnings.simplefilter("ignore", UserWarning)
            try:
                return self._ask(model)
            except ValueError:
                if len(np.unique(self._y)) == len(self._classes):
                    raise
        return np.nan

    def _ask(self, model: _Replay) -> float:
        try:
            return float(self._scorer(model, self._X, self._y, **self._weights))
        except TypeError as error:
            if "sample_weight" not in str(error):
                raise
        # A user's own scorer may take no weights. It then scores the rows as they are.
        return float(self._scorer(model, self._X, self._y))
