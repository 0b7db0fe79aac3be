"""The measures that the order of the scores decides: the AUC and the average precision."""

from functools import partial

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds.certification import tuning
from svmbounds.certification.measures.predictions import Predictions

from .answers import Answers, Linearised, UnavailableError

# Rows are compared within their folds only if this share of one side then meets the other side.
_LEAST_SHARE_COMPARED = 0.9
_NO_WEIGHT = 1e-12


class Ranks:
    """Each line of `scores` in order, or each of its `blocks` in an order of its own."""

    def __init__(self, scores: Floats, blocks: Indices | None = None) -> None:
        has_blocks = blocks is not None and blocks.any()
        blocks = np.broadcast_to(0 if blocks is None else blocks, scores.shape)
        line_starts = scores.shape[1] * np.arange(len(scores))[:, None]
        order = line_starts + np.argsort(scores, axis=1)  # Flat indices are far quicker.
        if has_blocks:
            # A stable sort of small numbers is a radix sort, and far quicker than `lexsort`.
            small = blocks.take(order).astype(np.min_scalar_type(blocks.max()))
            order = order.take(line_starts + small.argsort(axis=1, kind="stable"))
        ranked = scores.take(order)
        new_block = np.zeros(scores.shape, dtype=bool)
        new_block[:, 0] = True
        if has_blocks:
            new_block[:, 1:] = np.diff(blocks.take(order)) != 0
        new_tie = new_block.copy()
        new_tie[:, 1:] |= ranked[:, 1:] != ranked[:, :-1]
        self._ties = np.empty(scores.shape, dtype=np.intp)
        self._ties.ravel()[order.ravel()] = new_tie.cumsum() - 1
        first_of_block = new_block[new_tie]
        edges = np.append(np.flatnonzero(first_of_block), len(first_of_block))
        block = np.arange(len(scores))[:, None]
        if has_blocks:
            block = (first_of_block.cumsum() - 1)[self._ties]
        self._starts = edges[block]
        self._ends = edges[block + 1]

    def below_and_above(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """For each score, add up the `weights` below it, tied with it and above it."""
        tied = np.asarray(np.bincount(self._ties.ravel(), weights.ravel()), dtype=float)
        before = np.append(0.0, tied.cumsum())
        below = before[self._ties] - before[self._starts]
        return below, tied[self._ties], before[self._ends] - before[self._ties + 1]


def misranking(answers: Answers) -> Linearised:
    """1 - AUC, with DeLong's influences.

    Only scores of one fold's model are compared, if the folds allow it. Across models the scale
    differs, and tied rows are ranked against the truth: the model that lacks a positive row
    scores its like a little lower.
    """
    rows = _rows_of_each_side(answers)
    within_folds = _pairs(answers, answers.predictions, by_fold=True)
    by_fold = _folds_allow_it(answers, within_folds)
    # Each side's mean is estimated too, which costs it one degree of freedom.
    correction = np.sqrt(rows / (rows - 1))[answers.is_positive.astype(np.intp)]

    def parts(predictions: Predictions) -> Floats:
        misranked, compared = pairs = _pairs(answers, predictions, by_fold=False)
        with np.errstate(invalid="ignore", divide="ignore"):
            # Placements among a fold's few rows would be too noisy, so these are among all rows.
            total = np.nansum(answers.weights * compared, axis=1, keepdims=True) / 2
            influence = correction * (misranked - _share(answers, pairs) * compared) / total
            if by_fold and predictions is answers.predictions:
                pairs = within_folds
            elif by_fold and predictions.folds is not None:
                pairs = _pairs(answers, predictions, by_fold=True)
            return np.asarray(_share(answers, pairs) + influence)

    own_parts = parts(answers.predictions)

    def of_rows(predictions: Predictions) -> Floats:
        return own_parts if predictions is answers.predictions else parts(predictions)

    def of_models(predictions: Predictions) -> Floats:
        if predictions.folds is not None:
            return answers.means(of_rows(predictions))
        lines = zip(*_sides(answers, predictions, pooled=True), strict=True)
        return np.array([_misranked_share(*line) for line in lines])

    # One misranked pair, of as many independent ones as the rows are worth.
    sides = np.bincount(answers.is_positive, answers.weights)
    pair = np.sum(np.bincount(answers.is_positive, answers.weights**2) / sides**2) / 4
    loss = _checked_mean(answers, own_parts)
    artefact = tuning.WORSE_THAN_CHANCE * max(loss - 0.5, 0)
    step = float(tuning.IMAGINED_IN_AUC * pair)
    return Linearised(loss, of_rows, step, of_models=of_models, artefact=artefact)


def _misranked_share(scores: Floats, positive: Floats, negative: Floats) -> float:
    """Give one model's 1 - AUC, from each row's weight on either side. NaN if a side is empty."""
    positives, negatives = np.flatnonzero(positive), np.flatnonzero(negative)
    if not (len(positives) and len(negatives)):
        return np.nan
    negatives = negatives[scores[negatives].argsort()]
    ranked = scores[negatives]
    before = np.append(0.0, negative[negatives].cumsum())
    below = before[ranked.searchsorted(scores[positives], "left")]
    not_above = before[ranked.searchsorted(scores[positives], "right")]
    misranked = before[-1] - (below + not_above) / 2
    return float(np.average(misranked, weights=positive[positives]) / before[-1])


def _pairs(answers: Answers, predictions: Predictions, by_fold: bool) -> Floats:
    """For each row, weigh the other side's rows that it is misranked against, and all of them."""
    by_fold = by_fold and predictions.folds is not None
    scores, positive, negative = _sides(answers, predictions, pooled=not by_fold)

    def within(blocks: Indices | None) -> Floats:
        ranks = Ranks(scores, blocks)
        of_negatives = ranks.below_and_above(negative)[::-1]
        wrong, tied, right = np.where(
            answers.is_positive, of_negatives, ranks.below_and_above(positive)
        )
        return np.where(np.isnan(scores), np.nan, [wrong + tied / 2, wrong + tied + right])

    if not by_fold:
        return within(None)
    # Among new rows hardly any pair is from one group, whereas within a fold many are.
    return within(predictions.folds) - (0 if answers.groups is None else within(answers.groups))


def _share(answers: Answers, pairs: Floats) -> Floats:
    return np.asarray(np.divide(*np.nansum(answers.weights * pairs, axis=2, keepdims=True)))


def _folds_allow_it(answers: Answers, within_folds: Floats) -> bool:
    compared = within_folds[1] > _NO_WEIGHT
    met = np.bincount(answers.is_positive, answers.weights * compared.any(axis=0))
    sides = np.bincount(answers.is_positive, answers.weights)
    return bool(compared.any(axis=1).all() and (met >= _LEAST_SHARE_COMPARED * sides).any())


def imprecision(answers: Answers) -> Linearised:
    """1 - average precision, on each repeat's pooled scores."""
    _rows_of_each_side(answers)
    of_rows = partial(_imprecision_of_rows, answers)
    # At a low prevalence it is a negative row that weighs the most.
    heaviest = answers.weights.max() / (answers.weights @ answers.is_positive)
    step = tuning.IMAGINED_IN_PRECISION * heaviest
    return Linearised(_checked_mean(answers, of_rows(answers.predictions)), of_rows, float(step))


def _imprecision_of_rows(answers: Answers, predictions: Predictions) -> Floats:
    scores, positive, negative = _sides(answers, predictions, pooled=True)
    ranks = Ranks(scores)
    is_positive = answers.is_positive
    false, true = (np.add(*ranks.below_and_above(side)[1:]) for side in (negative, positive))
    called = np.maximum(false + true, _NO_WEIGHT)
    imprecise = false / called
    # A row also changes the precision at every positive row that does not score above it.
    as_negative, as_positive = (
        np.add(*ranks.below_and_above(positive * change / called)[:2])
        for change in (1 - imprecise, imprecise)
    )
    positives = positive.sum(axis=1, keepdims=True)
    with np.errstate(invalid="ignore", divide="ignore"):
        loss = (positive * imprecise).sum(axis=1, keepdims=True) / positives
        influence = np.where(is_positive, imprecise - loss - as_positive, as_negative) / positives
    return np.where(np.isnan(scores), np.nan, loss + influence)


def _sides(
    answers: Answers, predictions: Predictions, *, pooled: bool
) -> tuple[Floats, Floats, Floats]:
    """Give the scores, and the weights of the positive and of the negative rows that have one."""
    assert answers.positive is not None
    if (scores := predictions.scores_for(answers.positive, pooled=pooled)) is None:
        scores = np.full(predictions.codes.shape, np.nan)
    weights = answers.weights * ~np.isnan(scores)
    return scores, weights * answers.is_positive, weights * ~answers.is_positive


def _rows_of_each_side(answers: Answers) -> Indices:
    rows = np.bincount(answers.is_positive[answers.weights > 0], minlength=2)
    if rows.min() < 2:
        raise UnavailableError(
            "It needs at least two tested rows that are positive, and two that are negative."
        )
    return rows


def _checked_mean(answers: Answers, losses: Floats) -> float:
    if np.isnan(losses[answers.tested]).any():
        raise UnavailableError("In one of the repeats, only rows of one side could be tested.")
    return float(np.clip(round(answers.mean(losses), 14), 0, 1))
