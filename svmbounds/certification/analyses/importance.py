"""Which columns a model relies on: what it loses when one is shuffled in the held-out rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from svmbounds._core.arrays import Floats, Indices
from svmbounds.certification import tuning
from svmbounds.certification.evidence import Evidence
from svmbounds.certification.intervals.difference import difference
from svmbounds.certification.intervals.evaluation import Evaluation
from svmbounds.certification.measures.answers import Answers, Mask
from svmbounds.certification.measures.predictions import Predictions
from svmbounds.certification.models.predictions import predict
from svmbounds.certification.models.refit import (
    fit_clone,
    model_for_folds,
    quiet_searches,
    takes_kernel_matrix,
)
from svmbounds.certification.resampling.workers import in_parallel
from svmbounds.certification.results.measures import Importance
from svmbounds.certification.sample import Sample, feature_names
from svmbounds.progress import track
from svmbounds.remedies import option, remedy
from svmbounds.svm.matrices import take_rows

MOST_COLUMNS = 500

_CELLS_AT_ONCE = 2_000_000
# An effect has a direction if this share of the change in the scores goes that way.
_CLEAR_DIRECTION = 0.75


def check_permutable(model: Any, sample: Sample) -> None:
    if takes_kernel_matrix(model) or len(sample.X.shape) != 2:
        raise ValueError("Importance is that of a table's columns, and X is no such table.")
    if (columns := sample.X.shape[1]) > MOST_COLUMNS:
        raise ValueError(
            f"Importance is measured for at most {MOST_COLUMNS} columns, and there are "
            f"{columns:,}."
            + remedy("to see which of many matter, pass " + option("select") + " instead")
        )


def importances(evidence: Evidence, rng: np.random.Generator) -> tuple[Importance, ...] | None:
    """Give each column's loss in the AUC or, without one, in the error; the largest first."""
    if evidence.evaluation is None:
        return None
    answers = evidence.evaluation.answers
    sample = evidence.sample
    delta = evidence.study.delta
    # Donors come from all the rows, since those of a fold may be few, or of one subject.
    donors = np.array([rng.permutation(len(sample)) for _ in answers.predictions.codes])
    by_fold = _predict_each_fold(evidence, answers, donors)

    whole = Evaluation(_answers_with(-1, by_fold, answers))
    name = "auc" if whole.measure("auc", delta).interval else "error"
    results = []
    for column, feature in enumerate(feature_names(sample.X)):
        shuffled = _answers_with(column, by_fold, answers)
        loss = difference(Evaluation(shuffled), whole, name)
        loss = replace(loss, dependence=tuning.OF_DIFFERENCES_IN_LABELS.least)
        direction = _direction(_column(sample.X, column), donors, shuffled, whole.answers)
        estimate = loss.first.loss - loss.second.loss
        results.append(Importance(feature, estimate, *loss.of_losses(delta), direction, name))
    return tuple(sorted(results, key=lambda result: -result.estimate))


class _Fold(NamedTuple):
    """One fold's held-out rows, and their predictions by shuffled column and row."""

    repeat: int
    rows: Mask
    predictions: Predictions


def _predict_each_fold(evidence: Evidence, answers: Answers, donors: Indices) -> list[_Fold]:
    sample = evidence.sample
    workers = evidence.study.workers
    model = model_for_folds(evidence.model)
    folds = answers.predictions.folds
    assert folds is not None
    usable = []
    for repeat, fold in np.ndindex(len(folds), folds.max() + 1):
        rows = folds[repeat] == fold
        # A fold's model may have been refused, or have seen only one class.
        if answers.tested[repeat, rows].any() and np.ptp(sample.codes[~rows]):
            usable.append((repeat, rows))

    def predict_fold(repeat: int, rows: Mask) -> _Fold:
        return _Fold(repeat, rows, _shuffled(model, sample, rows, donors[repeat]))

    jobs = [partial(predict_fold, repeat, rows) for repeat, rows in usable]
    with quiet_searches():
        by_fold = in_parallel(jobs, workers.n_jobs)
        return list(track(by_fold, "importance", len(usable), show=workers.progress))


def _answers_with(column: int, by_fold: list[_Fold], answers: Answers) -> Answers:
    """Put together the folds' answers with one column shuffled or, for -1, with none."""
    codes = np.full(answers.predictions.codes.shape, -1)
    scores = None
    if (example := by_fold[0].predictions.scores) is not None:
        scores = np.full((*codes.shape, *example.shape[2:]), np.nan)
    for repeat, rows, predictions in by_fold:
        codes[repeat, rows] = predictions.codes[column]
        if scores is not None and predictions.scores is not None:
            scores[repeat, rows] = predictions.scores[column]
    # With more classes the offsets are those of probabilities, which are not kept here.
    offsets = answers.predictions.offsets if answers.classes == 2 else None
    together = Predictions(codes, scores, folds=answers.predictions.folds, offsets=offsets)
    return replace(answers, predictions=together, search_by_class=0.0)


def _shuffled(model: Any, sample: Sample, rows: Mask, donors: Indices) -> Predictions:
    """Predict the held-out `rows` with each column shuffled in turn, and last with none."""
    fitted = fit_clone(model, sample.take(np.flatnonzero(~rows)))
    copies = _copies(sample, np.flatnonzero(rows), donors[rows])
    batches = [predict(fitted, X, sample.classes) for X in copies]
    scores = [batch.scores for batch in batches if batch.scores is not None]
    codes = np.concatenate([batch.codes for batch in batches])
    whole = Predictions(codes, np.concatenate(scores) if scores else None)
    return whole.map(lambda array: array.reshape(-1, rows.sum(), *array.shape[1:]))


def _copies(sample: Sample, rows: Indices, donors: Indices) -> Iterator[Any]:
    """Stack many copies of the rows at a time, since each call of a model has its overhead."""
    X = sample.X
    width = X.shape[1]
    batches = min(width + 1, 1 + width**2 * len(rows) // _CELLS_AT_ONCE)
    for columns in np.array_split(np.arange(width + 1), batches):
        is_shuffled = columns[:, None, None] == np.arange(width)
        sources = np.where(is_shuffled, donors[:, None], rows[:, None]).reshape(-1, width)
        if hasattr(X, "columns"):
            taken = (take_rows(_column(X, j), sources[:, j]) for j in range(width))
            # Without their index, by which pandas would put the rows back.
            yield type(X)(
                dict(zip(X.columns, (getattr(each, "array", each) for each in taken), strict=True))
            )
        else:
            yield X[sources, np.arange(width)]


def _column(X: Any, column: int) -> Any:
    values = getattr(X, "iloc", X)[:, column]
    return values.toarray().ravel() if sparse.issparse(values) else values


def _direction(values: Any, donors: Indices, shuffled: Answers, whole: Answers) -> str | None:
    """Say how a larger value moves the score for the positive class, or which text raises it."""
    if whole.positive is None or whole.predictions.scores is None:
        return None
    before = whole.predictions.scores_for(whole.positive)
    after = shuffled.predictions.scores_for(whole.positive)
    assert after is not None
    assert before is not None
    change: Floats = np.nan_to_num(after - before, posinf=0, neginf=0)
    if np.abs(change).max() < 1e-9:
        return None
    column = pd.Series(np.asarray(values))
    if not pd.api.types.is_numeric_dtype(column):
        effects = pd.Series(change.ravel()).groupby(column.to_numpy()[donors.ravel()]).mean()
        return f"highest for {effects.idxmax()}"
    numbers = column.to_numpy(dtype=float)
    along = np.nan_to_num(np.sign(numbers[donors] - numbers)) * change
    rising = along.clip(0).sum() / max(np.abs(along).sum(), 1e-300)
    if not along.any() or 1 - _CLEAR_DIRECTION < rising < _CLEAR_DIRECTION:
        return "mixed"
    return "increases" if rising > 0.5 else "decreases"
