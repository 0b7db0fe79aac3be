"""Which rows a search looks at, and how it splits them."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import RandomState
from numpy.typing import NDArray
from scipy import sparse
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.utils import check_random_state

from svmbounds._core.arrays import Floats, Indices
from svmbounds.svm.kernels.facts import kernel_facts
from svmbounds.svm.kernels.kernel import scale_gamma
from svmbounds.svm.seeding import data_seed
from svmbounds.svm.selection import FeatureSelector
from svmbounds.svm.validation import checked_weights, weigh_labels

Split = tuple[Indices, Indices]

# A proportional share of a rare class could leave most folds without it.
_FEWEST_OF_A_CLASS = 10
_ROWS_IN_SEED = 2000
_ROWS_FOR_FIVE_FOLDS = 1000


@dataclass(frozen=True)
class SearchData:
    """`X`, `y`, `labels` and `sample_weight` hold only `rows`, and `splits` index into them."""

    classes: NDArray[Any]
    rows: Indices
    X: Any
    y: NDArray[Any]
    labels: Indices
    sample_weight: Floats
    splits: list[Split]
    class_weights: Floats
    nu_limit: float
    gamma_scale: float
    representation: Floats  # for each class, its weight in all the rows over that in `rows`


def prepare_search(
    template: Any,
    X: Any,
    y: Any,
    sample_weight: Any,
    groups: Any,
    *,
    cv: Any,
    max_rows: int | None,
    random_state: Any,
    select: int | None,
    any_folds: bool = False,
) -> SearchData:
    """Subsample and split checked rows, leaving out those of weight 0.

    With `any_folds`, a fold may be left with one class or none to train on.
    """
    is_gram = kernel_facts(template.kernel).is_precomputed
    if is_gram and X.shape[0] != X.shape[1]:
        raise ValueError(f"A precomputed kernel must be square, but X has shape {X.shape}.")
    weighed = weigh_labels(y, sample_weight, template.class_weight)
    rng = _generator(X, y, np.sort(np.concatenate(weighed.members)), random_state, is_gram)
    rows = choose_rows(weighed.members, max_rows, rng)
    weights = checked_weights(sample_weight, len(y))
    splits = make_splits(cv, X, y, _checked_groups(groups, len(y)), rows, rng)
    nu_limit = 1.0
    if not any_folds:
        _check_trainable(splits, y[rows])
    if not (any_folds or template.relative_nu):
        # A fold can hold less of a rare class than the whole does.
        trains = (rows[train] for train, _ in splits)
        folds = (weigh_labels(y[own], weights[own], template.class_weight) for own in trains)
        nu_limit = min(part.largest_nu(template.fit_intercept) for part in (weighed, *folds))
    # Only the unit of the grid comes from this selection. Each fold makes its own.
    seen = X if select is None else FeatureSelector(select).fit_transform(X, y)
    labels = np.searchsorted(weighed.classes, y[rows])
    totals = [weights[members].sum() for members in weighed.members]
    return SearchData(
        classes=weighed.classes,
        rows=rows,
        X=X[np.ix_(rows, rows)] if is_gram else X[rows],
        y=y[rows],
        labels=labels,
        sample_weight=weights[rows],
        splits=splits,
        class_weights=weighed.class_weights,
        nu_limit=nu_limit,
        gamma_scale=scale_gamma(str(template.kernel), seen, weighed.weights),
        representation=totals / np.bincount(labels, weights[rows]),
    )


def _generator(X: Any, y: Any, rows: Indices, random_state: Any, is_gram: bool) -> RandomState:
    """Mix the data into the seed, so that no fold is a fixed function of row positions.

    It reads only whether each value rises or falls from one row to the next, so that the same
    table gets the same folds in any unit, centred or not.
    """
    rows = rows[:: 1 + len(rows) // _ROWS_IN_SEED]
    sample = X[np.ix_(rows, rows)] if is_gram else X[rows]
    changes = sample[1:] - sample[:-1]
    signs = changes.sign() if sparse.issparse(changes) else np.sign(changes)
    given = check_random_state(0 if random_state is None else random_state).randint(2**31)
    return RandomState([given, data_seed(signs, y[rows])])


def _checked_groups(groups: Any, rows: int) -> NDArray[Any] | None:
    if groups is None:
        return None
    values = np.asarray(groups)
    if values.shape != (rows,):
        raise ValueError(
            f"groups must name one group for each of the {rows} rows, but has shape {values.shape}."
        )
    if len(missing := np.flatnonzero(pd.isna(values))):
        raise ValueError(
            f"Row {missing[0]} (counting from 0) has no group. Give it one of its own, or drop it."
        )
    # Splitters sort the groups, which a mixture of numbers and text would not allow.
    return values.astype(str) if len(set(map(type, values.tolist()))) > 1 else values


def choose_rows(members: Sequence[Indices], max_rows: int | None, rng: RandomState) -> Indices:
    """Return all the `members`, or about `max_rows` of them with the classes in proportion."""
    totals = np.cumsum([len(rows) for rows in members])
    if max_rows is not None and totals[-1] > max_rows:
        # Rounding the running total keeps the sum of the shares at max_rows.
        shares = np.diff(np.rint(totals * max_rows / totals[-1]), prepend=0).astype(int)
        members = [
            rng.permutation(rows)[: max(share, _FEWEST_OF_A_CLASS)]
            for rows, share in zip(members, shares, strict=True)
        ]
    return np.sort(np.concatenate(members))


def make_splits(
    cv: Any, X: Any, y: Any, groups: Any, rows: Indices, rng: RandomState
) -> list[Split]:
    """Split `rows` for cross-validation. The result indexes `rows`, not `X`."""
    # Splitters refuse some labels that the model takes, such as two fractions.
    codes = np.unique(y, return_inverse=True)[1]
    if cv is None or isinstance(cv, Integral):
        folds = _default_folds(codes[rows]) if cv is None else int(cv)
        splits = _stratified(folds, codes[rows], None if groups is None else groups[rows], rng)
    else:
        # A splitter may name particular rows, so it sees them all.
        position = np.full(len(y), -1)
        position[rows] = np.arange(len(rows))
        every_split = check_cv(cv, codes, classifier=True).split(X, codes, groups)
        moved = ((position[train], position[test]) for train, test in every_split)
        splits = [(train[train >= 0], test[test >= 0]) for train, test in moved]
    splits = [(train, test) for train, test in splits if len(test)]
    if not splits:
        raise ValueError("cv gave no split with a row to test on. Pass a number of folds.")
    return splits


def _default_folds(labels: Indices) -> int:
    """Two classes' folds start from a shared solution. With more, each costs a whole fit."""
    return 5 if len(labels) >= _ROWS_FOR_FIVE_FOLDS and len(np.unique(labels)) > 2 else 10


def _stratified(folds: int, y: Indices, groups: Any, rng: RandomState) -> list[Split]:
    folds = min(folds, np.bincount(y).max())
    if groups is not None:
        folds = min(folds, len(np.unique(groups)))
    if folds < 2:
        return [(np.arange(0), np.arange(len(y)))]
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    with warnings.catch_warnings():
        # A class that is missing from some test folds does no harm to an error count.
        warnings.filterwarnings("ignore", "The least populated class")
        return list(splitter(folds, shuffle=True, random_state=rng).split(y, y, groups))


def _check_trainable(splits: list[Split], y: Any) -> None:
    if not any(len(train) for train, _ in splits):
        raise ValueError(
            "A search needs at least two folds, but there is only one group, or one row of each "
            "class. Add rows. Or set nu= and gamma= to train without a search."
        )
    for train, _ in splits:
        present = np.unique(y[train])
        if len(present) < 2:
            missing = np.setdiff1d(y, present).tolist()[0]
            raise ValueError(
                f"One fold of the search would train without class {missing!r}, which has "
                f"{np.count_nonzero(y == missing)} of the {len(y)} rows, all in the same fold. "
                "Add rows or groups of that class. Or set nu= and gamma= to train without a search."
            )
