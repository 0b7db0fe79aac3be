"""The table of measures. Everything that is particular to one stands in its record."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from svmbounds._core.arrays import Floats
from svmbounds.certification import tuning
from svmbounds.remedies import option

from . import labels, ranking, risks, sets
from .answers import Answers, Linearised, UnavailableError
from .labels import FN, FP, TN, TP, OfCounts, Rate

_LACKING = {
    "scores": "The model gives neither decision values nor probabilities for each class. An SVM "
    "needs decision_function_shape 'ovr'.",
    "probabilities": "The model gives no probabilities.",
    "sets": "The model gives no prediction sets.",
}
_EVERY_CLASS = "It needs tested rows of every class."
_BOTH_SIDES = "It needs tested rows that are positive and negative, and "


class Scale(NamedTuple):
    """How a loss reads as a measure. It is `better` higher (1), lower (-1), or near 1 (0)."""

    value: Callable[[float], float]
    better: int
    limits: tuple[float, float] = (0.0, 1.0)

    @property
    def is_share(self) -> bool:
        return sorted(map(self.value, self.limits)) == [0, 1]


def _odds(share: float) -> float:
    return share / (1 - share) if share < 1 else np.inf


_LOSS = Scale(lambda loss: loss, -1)
_GAIN = Scale(lambda loss: 1 - loss, 1)


@dataclass(frozen=True)
class Definition:
    """One measure.

    Attributes
    ----------
    title : what a sentence calls it.
    compute : gives it as a loss, with each row's part in that.
    scale : turns the loss into the measure, and says which way is better.
    needs : what the model must give.
    only_with : the argument without which it is not measured at all.
    of_positive : whether it is about one class against the rest.
    symmetric : whether, of two classes, it is the same whichever is the positive one.
    conditions_on : "class" if no prevalence changes it; "side" if only the mix of the rest does.
    partial : whether it rests on the mistakes in only a part of the rows.
    dependence : how the folds raise its variance.
    chance : its value for the best constant answer, from the classes' shares and the positive's.
    scorings : the names of the scores by which a search aims at it.
    percent : whether it is written as a percentage.
    brief : whether the short report shows it.
    unproved : where its interval failed the audit: on "folds", a "test" set, or their differences.
    """

    title: str
    compute: Callable[[Answers], Linearised]
    scale: Scale = _GAIN
    _: KW_ONLY
    needs: Literal["labels", "scores", "probabilities", "sets"] = "labels"
    only_with: Literal["miss_cost", "coverage"] | None = None
    of_positive: bool = True
    symmetric: bool = False
    conditions_on: Literal["class", "side"] | None = None
    partial: bool = False
    dependence: tuning.Dependence = tuning.OF_LABELS
    chance: Callable[[Floats, float], float] | None = None
    scorings: tuple[str, ...] = ()
    percent: bool = False
    brief: bool = True
    unproved: tuple[str, ...] = ()

    def scale_for(self, answers: Answers) -> Scale:
        """A cost is computed as a share of the dearest mistake's, and read in the user's units."""
        if self.only_with != "miss_cost" or answers.costs is None:
            return self.scale
        dearest = float(answers.costs.max())
        return Scale(lambda loss: dearest * loss, self.scale.better)

    def depends_on_prevalence(self, classes: int) -> bool:
        return self.conditions_on is None or (self.conditions_on == "side" and classes > 2)

    def suited(self, answers: Answers) -> Answers:
        """Refuse answers that lack what the measure needs, and drop a prevalence that is idle."""
        if self.of_positive and answers.positive is None:
            raise UnavailableError(
                "There are more than two classes: see each against the rest, or name "
                + option("positive")
                + "."
            )
        if self.only_with == "miss_cost" and answers.costs is None:
            raise UnavailableError("No costs were stated.")
        if self.needs != "labels":
            if getattr(answers.predictions, self.needs) is None:
                raise UnavailableError(_LACKING[self.needs])
            if self.needs in answers.incomplete:
                raise UnavailableError(f"Some rows have no {self.needs}, as in a one-class fold.")
        if not answers.tested.any():
            raise UnavailableError("No row could be tested.")
        if answers.shares is None:
            return answers
        if not self.depends_on_prevalence(answers.classes):
            return replace(answers, shares=None)
        if answers.subgroup is not None:
            raise UnavailableError(
                "It depends on the prevalence, which is not known within a subgroup."
            )
        if not answers.class_rows[answers.shares > 0].all():
            raise UnavailableError(_EVERY_CLASS)
        return answers


# In the order of a report.
MEASURES = {
    "cost": Definition(
        "cost per row",
        labels.relative_cost,
        Scale(lambda cost: cost, -1, (0.0, np.inf)),
        only_with="miss_cost",
        of_positive=False,
    ),
    "error": Definition(
        "error",
        Rate(1, 0, "No row could be tested.", labels.right_or_wrong),
        _LOSS,
        of_positive=False,
        chance=lambda shares, _: 1 - shares.max(),
        percent=True,
    ),
    "balanced-accuracy": Definition(
        "balanced accuracy",
        OfCounts(labels.mean_class_error, _EVERY_CLASS, labels.right_or_wrong_by_class),
        of_positive=False,
        conditions_on="class",
        chance=lambda shares, _: 1 / len(shares),
        scorings=("balanced_accuracy", "recall_macro", "roc_auc_ovr", "roc_auc_ovo"),
        percent=True,
    ),
    "sensitivity": Definition(
        "sensitivity",
        Rate(FN, TP, "No tested row is positive."),
        conditions_on="class",
        partial=True,
        scorings=("recall",),
        percent=True,
    ),
    "specificity": Definition(
        "specificity",
        Rate(FP, TN, "No tested row is negative."),
        conditions_on="side",
        partial=True,
        percent=True,
    ),
    "ppv": Definition(
        "PPV",
        Rate(FP, TP, "No tested row was called positive."),
        partial=True,
        dependence=tuning.OF_PREDICTIVE_VALUES,
        scorings=("precision",),
        percent=True,
    ),
    "npv": Definition(
        "NPV",
        Rate(FN, TN, "No tested row was called negative."),
        partial=True,
        dependence=tuning.OF_PREDICTIVE_VALUES,
        percent=True,
    ),
    "auc": Definition(
        "AUC",
        ranking.misranking,
        symmetric=True,
        needs="scores",
        dependence=tuning.OF_SCORES,
        conditions_on="side",
        chance=lambda *_: 0.5,
        scorings=("roc_auc",),
    ),
    "f1": Definition(
        "F1",
        OfCounts(labels.f1_loss, "No tested row is positive, or was called so."),
        chance=lambda _, positive: 2 * positive / (1 + positive),
        scorings=("f1", "jaccard"),
        brief=False,
    ),
    "mcc": Definition(
        "MCC",
        OfCounts(labels.mcc_loss, _BOTH_SIDES + "answers of both kinds."),
        Scale(lambda loss: 1 - 2 * loss, 1),
        symmetric=True,
        chance=lambda *_: 0.0,
        scorings=("matthews_corrcoef",),
        brief=False,
    ),
    "lr+": Definition(
        "LR+",
        OfCounts(labels.false_share_of_positives, _BOTH_SIDES + "one that was called positive."),
        Scale(lambda loss: _odds(1 - loss), 1),
        conditions_on="side",
        partial=True,
        scorings=("positive_likelihood_ratio",),
        unproved=("folds-difference", "test-difference"),
        brief=False,
    ),
    "lr-": Definition(
        "LR-",
        OfCounts(labels.false_share_of_negatives, _BOTH_SIDES + "one that was called negative."),
        Scale(_odds, -1),
        conditions_on="side",
        partial=True,
        scorings=("neg_negative_likelihood_ratio",),
        unproved=("folds-difference", "test-difference"),
        brief=False,
    ),
    "average-precision": Definition(
        "average precision",
        ranking.imprecision,
        needs="scores",
        dependence=tuning.OF_SCORES,
        chance=lambda _, positive: positive,
        scorings=("average_precision",),
        unproved=("folds-difference", "test-difference"),
        brief=False,
    ),
    "brier": Definition(
        "Brier score",
        risks.brier_score,
        _LOSS,
        needs="probabilities",
        dependence=tuning.OF_SCORES,
        of_positive=False,
        chance=lambda shares, _: float(1 - shares @ shares) / 2,
        scorings=("neg_brier_score",),
    ),
    "calibration-slope": Definition(
        "calibration slope",
        risks.calibration_slope,
        Scale(lambda slope: slope, 0, (-np.inf, np.inf)),
        needs="probabilities",
        symmetric=True,
        dependence=tuning.OF_SLOPES,
    ),
    "observed-expected": Definition(
        "observed/expected",
        risks.observed_share,
        Scale(_odds, 0),
        needs="probabilities",
        dependence=tuning.OF_SCORES,
    ),
    "coverage": Definition(
        "coverage",
        sets.SetRate(sets.true_class_missing),
        needs="sets",
        only_with="coverage",
        of_positive=False,
        percent=True,
    ),
    "answered": Definition(
        "share with a single answer",
        sets.SetRate(sets.several_classes),
        needs="sets",
        only_with="coverage",
        of_positive=False,
        percent=True,
    ),
    "error-when-answered": Definition(
        "error among single answers",
        sets.SetRate(sets.single_and_wrong, "No tested row had a single answer."),
        _LOSS,
        needs="sets",
        only_with="coverage",
        of_positive=False,
        partial=True,
        percent=True,
    ),
}
OF_ONE_CLASS = ("error",)
OF_EACH_CLASS = ("sensitivity", "specificity", "ppv", "npv", "auc", "f1")


def measured(*, miss_cost: bool = False, coverage: bool = False) -> tuple[str, ...]:
    """Name the measures that there are, with or without those two arguments."""
    is_given = {None: True, "miss_cost": miss_cost, "coverage": coverage}
    return tuple(name for name, each in MEASURES.items() if is_given[each.only_with])


def measured_on(answers: Answers) -> tuple[str, ...]:
    if answers.is_one_class:
        return OF_ONE_CLASS
    has_sets = answers.predictions.sets is not None
    return measured(miss_cost=answers.costs is not None, coverage=has_sets)


def cheapest_constant(shares: Floats, costs: Floats) -> tuple[int, float]:
    """Give the class that it costs least to answer always, and that cost per row."""
    at_stake = shares * costs
    return int(at_stake.argmax()), float(at_stake.sum() - at_stake.max())


def aimed_at(scoring: str) -> str:
    """Name the measure that a search's score stands for. Any other is taken for accuracy."""
    return next((name for name, each in MEASURES.items() if scoring in each.scorings), "error")
