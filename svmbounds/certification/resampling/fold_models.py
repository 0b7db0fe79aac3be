"""Train a model without some rows, and keep what it predicts for those and the others."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array

from svmbounds.certification.held_out.out_of_fold import MOST_ROWS_IN_COMMON, common_rows
from svmbounds.certification.measures.predictions import Predictions
from svmbounds.certification.models.predictions import predict
from svmbounds.certification.models.refit import fit_clone, takes_kernel_matrix, with_settings
from svmbounds.certification.sample import Indices, Sample
from svmbounds.svm.base import SupportVectorClassifier
from svmbounds.svm.errors import InfeasibleNuError, VanishedMarginError
from svmbounds.svm.estimators import SVC, HardMarginSVC, NuSVC
from svmbounds.svm.folds.fit import FoldFit
from svmbounds.svm.folds.shared_gram import GramFolds
from svmbounds.svm.introspection import last_step, selected_features, uses_gamma, with_last_step
from svmbounds.svm.kernels.facts import kernel_facts
from svmbounds.svm.prepare import Preparer
from svmbounds.svm.threads import repays_threads

from .workers import in_parallel

Mask = NDArray[np.bool_]

_MANY_CLASSES = 10


@dataclass(frozen=True)
class Refit:
    """One model's predictions for some `rows`, and the features that its selector kept, if any."""

    predictions: Predictions
    rows: Mask | slice
    selected: tuple[str, ...] = ()


def refit_without(
    model: Any, sample: Sample, held_out: Sequence[Mask], n_jobs: int | None
) -> Generator[Refit | ValueError, None, None]:
    """Train without each set of rows in turn, and predict those and the `common_rows`.

    The caller decides which errors are fatal.
    """
    if prepares_once(model, sample):
        X = clone(model[0]).fit_transform(sample.X, sample_weight=sample.weights)
        sample = Sample(X, sample.y, sample.groups, sample.weights)
        model = model[1]
    folds = _on_one_gram_matrix(model, sample, held_out)
    if folds is None:
        is_ours = isinstance(last_step(model), SupportVectorClassifier)
        if is_ours and not repays_threads(sample.X.shape, len(sample.classes)):
            model = with_settings(model, n_jobs=None)
            n_jobs = None
        yield from in_parallel([partial(_refit, model, sample, rows) for rows in held_out], n_jobs)
        return
    fits_at = folds.at(model.gamma if uses_gamma(model) else 1.0)
    for rows, fit in zip(held_out, fits_at(None), strict=True):
        if isinstance(fit, FoldFit) and fit.converged:
            every_row = np.arange(len(sample))
            answers = fit.answers(every_row, len(sample.classes), break_ties=model.break_ties)
            yield Refit(Predictions(*answers), slice(None))
        else:  # An ordinary fit is allowed more steps, and words its own refusal.
            yield _refit(model, sample, rows)


def prepares_once(model: Any, sample: Sample) -> bool:
    """Whether the refits share one scaling of all the rows, so as to share one Gram matrix.

    A `Preparer` never sees a label. Even so it is refitted, unless that is what takes the time.
    """
    if type(model) is not Pipeline or len(model) != 2 or type(model[0]) is not Preparer:
        return False
    if sample.X.shape[1] > len(sample):
        return isinstance(model[1], SupportVectorClassifier) and _has_a_formula(model[1])
    return len(sample.classes) >= _MANY_CLASSES and _is_plain_svm(model[1])


def _has_a_formula(svm: Any) -> bool:
    return kernel_facts(svm.kernel).has_formula


def _is_plain_svm(model: Any) -> bool:
    return type(model) in (NuSVC, SVC, HardMarginSVC) and _has_a_formula(model)


def _on_one_gram_matrix(model: Any, sample: Sample, held_out: Sequence[Mask]) -> GramFolds | None:
    if not _is_plain_svm(model) or len(sample) > MOST_ROWS_IN_COMMON:
        return None
    X = check_array(sample.X, accept_sparse="csr", dtype=np.float64, input_name="X")
    splits = [(np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held_out]
    folds = GramFolds(model, X, sample.y, splits, sample.weights)
    return folds if folds.shares_gram else None


def _refit(model: Any, sample: Sample, held_out: Mask) -> Refit | ValueError:
    train = np.flatnonzero(~held_out)
    asked = held_out | common_rows(len(sample))
    codes = sample.codes[train]
    if np.ptp(codes) == 0 and not sample.is_one_class:
        return Refit(Predictions(np.full(len(sample), codes[0])), slice(None))
    columns = train if takes_kernel_matrix(model) else None
    try:
        model, sample = _with_any_shortcut(model, sample, train)
        fitted = fit_clone(model, sample.take(train, columns))
        whole = columns is None and asked.all()
        X = sample.X if whole else sample.take(np.flatnonzero(asked), columns).X
        return Refit(predict(fitted, X, sample.answer_classes), asked, selected_features(fitted))
    except ValueError as error:
        return _as_refusal(error)


def _with_any_shortcut(model: Any, sample: Sample, train: Indices) -> tuple[Any, Sample]:
    svm = last_step(model)
    if not hasattr(svm, "shortcut_for_refit"):
        return model, sample
    own_rows = sample.X if svm is model else None
    stand_in, X = svm.shortcut_for_refit(own_rows, train, sample.weights)
    return with_last_step(model, stand_in), sample if X is own_rows else replace(sample, X=X)


def _as_refusal(error: ValueError) -> ValueError:
    """Recognise the refusals of scikit-learn's ν-SVM, which have no type of their own."""
    if "specified nu is infeasible" in str(error):
        return InfeasibleNuError(str(error))
    if "dual coefficients or intercepts are not finite" in str(error):
        return VanishedMarginError(str(error))
    return error
