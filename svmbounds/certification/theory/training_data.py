"""Recovering the rows that an SVM was trained on, and noticing when they are other rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import svm as libsvm

from svmbounds.certification.models.refit import fit_clone, is_fitted
from svmbounds.certification.sample import Sample
from svmbounds.svm.introspection import (
    PipelineParts,
    is_one_class_svm,
    is_svm,
    take_apart,
    true_kernel,
)
from svmbounds.svm.kernels.facts import kernel_facts
from svmbounds.svm.matrices import row_blocks

from .one_class import examine_one_class
from .solution import Solution, examine


class NotTheTrainingRowsError(ValueError):
    """The rows given are not those that the fitted model was trained on."""

    def __str__(self) -> str:
        return (
            f"This is not the data that the model was trained on: {self.args[0]}. Give its "
            "training rows, in their order, and any new rows as the test set; or give an unfitted "
            "model, to have it trained on these rows."
        )


def fitted_on(model: Any, sample: Sample) -> Any:
    """Train a copy of an unfitted model, or check that a fitted one is of these rows."""
    if is_fitted(model):
        return inspect_model(model, sample)[0]
    return fit_clone(model, sample)


def inspect_model(model: Any, sample: Sample) -> tuple[Any, Solution | None]:
    """Give the model fitted on `sample`, and its solution if it is an SVM that can be examined."""
    trained_here = not is_fitted(model)
    if trained_here:
        model = fit_clone(model, sample)
    elif hasattr(model, "classes_") and list(model.classes_) != list(sample.classes):
        known, given = (np.asarray(labels).tolist() for labels in (model.classes_, sample.classes))
        raise NotTheTrainingRowsError(f"it knows the labels {known}, but these are {given}")

    parts = take_apart(model)
    # A step without `transform` resamples the rows.
    is_an_svm = is_svm(parts.classifier) or is_one_class_svm(parts.classifier)
    if not is_an_svm or not all(hasattr(s, "transform") for s in parts.steps):
        return model, None
    try:
        return model, _examine_on_training_rows(parts, sample)
    except NotTheTrainingRowsError:
        # The rows are right but cannot be recovered where a step transforms training rows in a
        # way of its own, or where weights of zero dropped a class or renumbered the rows.
        if trained_here or (sample.weights is not None and not sample.weights.all()):
            return model, None
        raise


def _examine_on_training_rows(parts: PipelineParts, sample: Sample) -> Solution:
    """Pass the rows through the steps, check that the SVM was trained on them, and examine it."""
    svm = parts.classifier
    if svm.shape_fit_[0] != len(sample):
        raise NotTheTrainingRowsError(f"it saw {svm.shape_fit_[0]} rows, not {len(sample)}")
    if not sample.is_one_class:
        _check_classes(svm, sample)
    expected = getattr((*parts.steps, svm)[0], "n_features_in_", sample.X.shape[-1])
    if expected != sample.X.shape[-1]:
        raise NotTheTrainingRowsError(f"it saw {expected} features, not {sample.X.shape[-1]}")
    X = parts.transform(sample.X)
    seen = replace(sample, X=X if callable(svm.kernel) else as_matrix(X))

    stores_vectors = kernel_facts(svm.kernel).has_formula
    if stores_vectors and len(svm.support_) and not _has_these_vectors(svm, seen.X):
        raise NotTheTrainingRowsError("its support vectors differ from their rows")

    if sample.is_one_class:
        return examine_one_class(svm, seen)
    solution = examine(svm, seen)
    if solution.intrusion > 1 and _would_have_noticed(svm, seen, solution):
        raise NotTheTrainingRowsError("it misclassifies a row that is not a support vector")
    return solution


def _has_these_vectors(svm: Any, X: Any) -> bool:
    vectors, rows = svm.support_vectors_, svm.support_
    is_dense = not (sparse.issparse(vectors) or sparse.issparse(X))
    # They are usually equal to the last digit, which can be seen without a copy of them all.
    if is_dense and all(np.array_equal(vectors[at], X[rows[at]]) for at in row_blocks(vectors)):
        return True
    return nearly_equal(vectors, X[rows])


def _check_classes(svm: Any, sample: Sample) -> None:
    if len(svm.classes_) < len(sample.classes):
        raise NotTheTrainingRowsError("it was trained without one of the classes")
    support_classes = np.repeat(np.arange(len(svm.classes_)), svm.n_support_)
    if not np.array_equal(support_classes, sample.codes[svm.support_]):
        raise NotTheTrainingRowsError("its support vectors have other labels than their rows")


def _would_have_noticed(svm: Any, seen: Sample, solution: Solution) -> bool:
    """Whether the solver was precise enough to make every misclassified row a support vector."""
    weighted = seen.weights is not None or getattr(svm, "sample_weighted_", False)
    kernel = true_kernel(svm)
    if weighted or kernel is None or not solution.converged:
        return False
    error = float(svm.tol)
    if isinstance(svm, libsvm.SVC | libsvm.NuSVC):
        sizes = abs(svm.dual_coef_)
        if isinstance(svm, libsvm.NuSVC):
            error *= sizes.max()  # Its tolerance applies before the division by the margin.
        # LIBSVM keeps kernel values in single precision.
        error += np.finfo(np.float32).eps * sizes.sum() * np.abs(kernel.diagonal(seen.X)).max()
    return error < 0.1


def as_matrix(X: Any) -> Any:
    """Give numeric rows as a float64 array or CSR matrix."""
    if sparse.issparse(X):
        return sparse.csr_matrix(X, dtype=np.float64)
    return np.asarray(X, dtype=np.float64)


def nearly_equal(first: Any, second: Any) -> bool:
    """Compare matrices, allowing for single precision and for the digits of a text file."""
    if sparse.issparse(first) != sparse.issparse(second):
        first, second = sparse.csr_matrix(first), sparse.csr_matrix(second)
    return bool(
        first.shape == second.shape and abs(first - second).max() <= 1e-5 * abs(first).max()
    )
