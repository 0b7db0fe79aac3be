"""Gather one evaluation's measures, counts and curves."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from svmbounds.certification.held_out.out_of_fold import FOLDS
from svmbounds.certification.measures.answers import Answers
from svmbounds.certification.measures.definitions import OF_EACH_CLASS
from svmbounds.certification.results.measures import Breakdown, Measures
from svmbounds.certification.sample import one_for_each_row, plain_label
from svmbounds.progress import track

from .curves import calibration_curve, decision_curve, roc_with_band
from .evaluation import Evaluation

MOST_SUBGROUPS = 50

_WITHIN_ONE_GROUP = (
    "it is about this group alone, as predicted by a model trained on the others, and takes its "
    "rows to be independent"
)


Subgroups = dict[str | None, pd.Categorical]
"""Each way to divide the rows, under the name of its column. A single array has no name."""


def checked_subgroups(subgroups: Any, rows: int) -> Subgroups:
    """Read one value for each row, or a table or dictionary of several such columns."""
    if subgroups is None:
        return {}
    if isinstance(subgroups, Mapping) or hasattr(subgroups, "columns"):
        names = subgroups.keys() if isinstance(subgroups, Mapping) else subgroups.columns
        return {str(name): _checked_column(subgroups[name], rows) for name in names}
    return {None: _checked_column(subgroups, rows)}


def _checked_column(subgroups: Any, rows: int) -> pd.Categorical:
    # A study often lacks somebody's sex or site, and such rows are a subgroup of their own.
    values = np.asarray(subgroups, dtype=object)
    values = np.where(pd.isna(values), "(missing)", values)
    categories = pd.Categorical(one_for_each_row("subgroups", values, rows))
    if (count := len(categories.categories)) > MOST_SUBGROUPS:
        raise ValueError(
            f"There are {count:,} subgroups, and at most {MOST_SUBGROUPS} can be shown. Cut a "
            "measurement such as age into bands first."
        )
    return categories


def tabulate(
    evaluation: Evaluation,
    labels: Sequence[Any],
    delta: float,
    subgroups: Subgroups | None = None,
    *,
    progress: bool = False,
) -> Measures:
    """Give everything about an evaluation, whose classes have these `labels`."""
    answers = evaluation.answers
    labels = tuple(map(plain_label, labels))
    return Measures(
        by_name=evaluation.measures(delta),
        rows=len(answers.truth),
        labels=labels,
        positive=None if answers.positive is None else labels[answers.positive],
        confusion=_confusion(answers),
        each_class=_each_class(evaluation, labels, delta, progress),
        class_coverage=_class_coverage(evaluation, labels, delta),
        subgroups=_break_down(evaluation, subgroups or {}, delta),
        groups=_each_group(evaluation, delta),
        roc=roc_with_band(evaluation, delta),
        calibration=calibration_curve(evaluation, delta),
        decision_curve=decision_curve(answers),
    )


def _each_class(
    evaluation: Evaluation, labels: Sequence[Any], delta: float, progress: bool
) -> tuple[Breakdown, ...]:
    """With more than two classes, give each against the rest."""
    answers = evaluation.answers
    known = answers.classes
    if (scores := answers.predictions.scores) is not None:
        # A test set can have more classes than the model has scores for.
        known = 2 if scores.ndim == 2 else scores.shape[2]
    if known <= 2:
        return ()

    def against_the_rest(code: int) -> Breakdown:
        measures = evaluation.class_measures(code, delta, OF_EACH_CLASS)
        return Breakdown(labels[code], int((answers.truth == code).sum()), measures)

    codes = track(range(known), "class by class", unit="label", show=progress)
    return tuple(map(against_the_rest, codes))


def _class_coverage(
    evaluation: Evaluation, labels: Sequence[Any], delta: float
) -> tuple[Breakdown, ...]:
    answers = evaluation.answers
    if answers.predictions.sets is None:
        return ()
    classes = []
    for code, label in enumerate(labels):
        coverage = evaluation.within_class(code).measure("coverage", delta)
        classes.append(Breakdown(label, int((answers.truth == code).sum()), {"coverage": coverage}))
    return tuple(classes)


def _break_down(
    evaluation: Evaluation, subgroups: Subgroups, delta: float
) -> tuple[Breakdown, ...]:
    """Give the measures within each category that has rows."""
    answers = evaluation.answers
    parts = []
    for column, categories in subgroups.items():
        for code, label in enumerate(categories.categories):
            rows = categories.codes == code
            if rows.any():
                measures = evaluation.about(subgroup=rows).measures(delta)
                events = None if answers.positive is None else int(answers.is_positive[rows].sum())
                part = Breakdown(plain_label(label), int(rows.sum()), measures, column, events)
                parts.append(part)
    return tuple(parts)


def _each_group(evaluation: Evaluation, delta: float) -> tuple[Breakdown, ...]:
    """With so few groups each is a fold, and so a test set for a model trained on the others."""
    folds = evaluation.folds
    if folds is None or folds.sample.groups is None or folds.sample.unit_count >= FOLDS:
        return ()
    answers = evaluation.answers
    first_repeat = answers.predictions.map(lambda array: array[:1])
    alone = replace(answers, predictions=first_repeat, groups=None, search_by_class=0.0)
    groups = pd.Categorical(folds.sample.named_groups()[folds.sample.units])
    return _break_down(Evaluation(alone, (_WITHIN_ONE_GROUP,)), {None: groups}, delta)


def _confusion(answers: Answers) -> tuple[tuple[float, ...], ...]:
    counts = answers.confusion.round(9)
    return tuple(map(tuple, (counts if (counts % 1).any() else counts.astype(int)).tolist()))
