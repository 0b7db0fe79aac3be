"""One-against-one models: the only code that knows the layout of `dual_coef_`.

Support vectors are grouped by class. With k classes each has k - 1 coefficients, one against each
other class. Pairs come in the order (0, 1), (0, 2), … and are positive for their first class, as
in LIBSVM, except that scikit-learn makes the only pair of two classes positive for its second.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from svmbounds._core.arrays import Floats, Indices


class Coefficients(NamedTuple):
    """A model's `dual_coef_`, `intercept_` and `n_support_`."""

    dual_coef: Floats
    intercept: Floats
    n_support: NDArray[np.int32]


class ByRival(NamedTuple):
    """A model as the solver leaves it, for vectors that are grouped by class.

    `multipliers[c, i]` is the α of vector i in the pair of its class and class c. Class c has the
    vectors from `starts[c]` to `starts[c + 1]`. Each of `intercepts` belongs to a decision value
    that is positive for the pair's second class.
    """

    multipliers: Floats
    intercepts: Floats
    starts: Indices


def pairs(classes: int) -> list[tuple[int, int]]:
    return list(combinations(range(classes), 2))


def pair_number(first: Indices, second: Indices, classes: int) -> Indices:
    """Give the place of each pair of classes among all the `pairs`."""
    return first * (2 * classes - first - 3) // 2 + second - 1


def orientation(classes: int) -> float:
    """+1 if a pair's decision value is positive for its second class, and -1 if for its first."""
    return 1.0 if classes == 2 else -1.0


def _dense(dual_coef: Any) -> Floats:
    return np.asarray(dual_coef.toarray() if sparse.issparse(dual_coef) else dual_coef)


def _row_against(owner: Any, other: Any) -> Any:
    """The row of `dual_coef_` in which class `owner` keeps its coefficients against `other`."""
    return other - (other > owner)


def pack(
    against: Floats, intercepts: Floats, members: Sequence[Indices]
) -> tuple[Indices, Coefficients]:
    """`support_` and the coefficients of a trained model.

    `against[c, i]` is the multiplier α ≥ 0 of sample i in the pair of its class and class c. Each
    of `intercepts` belongs to a decision value that is positive for the pair's second class.
    """
    used, sign = np.asarray(against.any(axis=0)), orientation(len(members))
    by_class = [own.compress(used[own]) for own in members]
    support, counts = np.concatenate(by_class), np.array([len(own) for own in by_class], np.int32)
    owner, rows = np.repeat(np.arange(len(members)), counts), np.arange(len(members) - 1)[:, None]
    alpha = against.take(support, axis=1)
    dual_coef = np.where(rows >= owner, -sign * alpha[1:], sign * alpha[:-1]) + 0.0
    return support, Coefficients(dual_coef, sign * intercepts, counts)


def pair_expansions(dual_coef: Any, n_support: NDArray[Any]) -> Iterator[tuple[Indices, Floats]]:
    """For each pair, its support vectors (as places in `support_`) and their coefficients."""
    packed, ends = _dense(dual_coef), np.cumsum(n_support)
    spans = [np.arange(end - count, end) for end, count in zip(ends, n_support, strict=True)]
    for first, second in pairs(len(spans)):
        own = np.concatenate([packed[second - 1, spans[first]], packed[first, spans[second]]])
        used = own != 0
        yield np.concatenate([spans[first], spans[second]])[used], own[used]


def pair_coefficients(dual_coef: Any, n_support: NDArray[Any]) -> Floats:
    """A row for each pair, over all the support vectors: 0 for those of other classes."""
    unpacked = np.zeros((len(pairs(len(n_support))), int(np.sum(n_support))))
    for row, (used, own) in zip(unpacked, pair_expansions(dual_coef, n_support), strict=True):
        row[used] = own
    return unpacked


def by_rival(svm: Any) -> ByRival:
    """Undo `pack` for a fitted model."""
    packed, classes = _dense(svm.dual_coef_), len(svm.n_support_)
    sign = orientation(classes)
    starts = np.concatenate([[0], np.cumsum(svm.n_support_)]).astype(np.intp)
    multipliers = np.zeros((classes, packed.shape[1]))
    for own, (start, stop) in enumerate(pairwise(starts.tolist())):
        multipliers[:own, start:stop] = sign * packed[:own, start:stop]
        multipliers[own + 1 :, start:stop] = -sign * packed[own:, start:stop]
    return ByRival(multipliers, sign * svm.intercept_, starts)


def fits_together(dual_coef: Any, intercept: Floats, n_support: NDArray[Any]) -> bool:
    """Whether the shapes are those of one model."""
    classes = len(n_support)
    return bool(
        n_support.ndim == 1
        and n_support.min() >= 0
        and dual_coef.shape == (classes - 1, n_support.sum())
        and intercept.shape == (classes * (classes - 1) // 2,)
    )


def _renumber(model: Coefficients, rank: Indices) -> tuple[Indices, Coefficients]:
    """Make class c class `rank[c]`, in LIBSVM's signs. Also gives the vectors' new order."""
    classes = len(rank)
    owner = np.repeat(np.arange(classes), model.n_support)
    rows = np.arange(classes - 1)[:, None]
    other = rows + (rows >= owner)
    keeps_sign = (owner < other) == (rank[owner] < rank[other])
    dual_coef = np.empty_like(model.dual_coef)
    places = _row_against(rank[owner], rank[other]), np.arange(len(owner))
    dual_coef[places] = np.where(keeps_sign, model.dual_coef, -model.dual_coef)

    first, second = np.triu_indices(classes, 1)
    intercepts = np.zeros((classes, classes))
    intercepts[rank[first], rank[second]] = model.intercept
    intercepts[rank[second], rank[first]] = -model.intercept
    order = np.argsort(rank[owner], kind="stable")
    counts = model.n_support[np.argsort(rank)].astype(np.int32)
    return order, Coefficients(dual_coef[:, order], intercepts[first, second], counts)


def from_libsvm(
    sv_coef: Floats, rho: Any, nr_sv: Any, rank: Indices
) -> tuple[Indices, Coefficients]:
    """Read a LIBSVM model, whose class c is `classes_[rank[c]]`.

    Also gives the order in which to take its support vectors.
    """
    order, model = _renumber(Coefficients(sv_coef, -np.asarray(rho), np.asarray(nr_sv)), rank)
    sign = -orientation(len(rank))
    return order, Coefficients(sign * model.dual_coef, sign * model.intercept, model.n_support)


def to_libsvm(svm: Any, class_order: Indices) -> tuple[Indices, Floats, Floats, NDArray[np.int32]]:
    """The order of the support vectors, `sv_coef`, `rho` and `nr_sv` of a LIBSVM model that lists
    the labels as `classes_[class_order]`."""
    sign = -orientation(len(class_order))
    model = Coefficients(sign * _dense(svm.dual_coef_), sign * svm.intercept_, svm.n_support_)
    order, model = _renumber(model, np.argsort(class_order))
    return order, model.dual_coef, -model.intercept, model.n_support


def led_by(classes: int) -> Iterator[tuple[int, slice]]:
    """Each class but the last, and the run of pairs in which it comes first."""
    start = 0
    for first in range(classes - 1):
        yield first, slice(start, start := start + classes - 1 - first)


def pair_sums(dual_coef: Any, n_support: NDArray[Any], values: Any) -> Floats:
    """`pair_coefficients(...) @ values`, for `values` with a row for each support vector."""
    packed, classes, ends = _dense(dual_coef), len(n_support), np.cumsum(n_support).tolist()
    sums = np.zeros((classes * (classes - 1) // 2, values.shape[1]))
    earlier = np.arange(classes)
    leads = earlier * (2 * classes - earlier - 1) // 2  # the first pair that each class leads
    for own, (start, stop) in enumerate(pairwise([0, *ends])):
        terms = packed[:, start:stop] @ values[start:stop]
        sums[leads[own] : leads[own] + classes - 1 - own] = terms[own:]
        sums[(leads - earlier)[:own] + own - 1] += terms[:own]
    return sums


def count_votes(decisions: Floats, classes: int) -> NDArray[np.int32]:
    """From pairs × rows, classes × rows. For three classes or more."""
    votes, first_wins = np.zeros((classes, decisions.shape[1]), np.int32), decisions > 0
    for first, run in led_by(classes):
        votes[first] += first_wins[run].sum(axis=0, dtype=np.int32)
        votes[first + 1 :] += ~first_wins[run]
    return votes


def one_against_rest(decisions: Floats, classes: int) -> Floats:
    """Each class's votes, plus less than a third of one for the confidence behind them."""
    confidence = np.zeros((classes, decisions.shape[1]))
    for first, run in led_by(classes):
        confidence[first] += decisions[run].sum(axis=0)
        confidence[first + 1 :] -= decisions[run]
    tie_breaker: Floats = confidence / (3 * (np.abs(confidence) + 1))
    return count_votes(decisions, classes) + tie_breaker


def winners(decisions: Floats, classes: int, break_ties: bool = False) -> Indices:
    """From pairs × rows, the number of each row's class."""
    if classes == 2:
        return np.asarray(decisions[0] >= 0, dtype=np.intp)
    score = one_against_rest if break_ties else count_votes
    return np.asarray(score(decisions, classes).argmax(axis=0))


def scores(decisions: Floats, classes: int) -> Floats:
    """From pairs × rows, what `decision_function` gives by default."""
    return decisions[0] if classes == 2 else one_against_rest(decisions, classes).T
