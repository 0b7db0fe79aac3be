"""The evidence about one model, from which intervals at any δ follow."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from svmbounds._core.arrays import Floats, Indices
from svmbounds.bounds import Interval
from svmbounds.certification.checks.freshness import SeenRows
from svmbounds.certification.checks.judge import Training
from svmbounds.certification.checks.visits import training_subjects
from svmbounds.certification.held_out.cross_validation import CrossValidation
from svmbounds.certification.held_out.tested import Disagreement, HoldOut, Shares
from svmbounds.certification.intervals.evaluation import Evaluation
from svmbounds.certification.models.description import aim_of
from svmbounds.certification.models.refit import mistakes, takes_kernel_matrix
from svmbounds.certification.results.estimate import Estimate
from svmbounds.certification.results.findings import Doubt, Latest
from svmbounds.certification.sample import Sample, hashed_groups
from svmbounds.certification.study import Study
from svmbounds.certification.theory.assumptions import (
    Fit,
    lacks_its_weights,
    tried_outside,
)
from svmbounds.certification.theory.solution import Solution
from svmbounds.svm.matrices import take_rows

Part = Literal["folds", "held_out", "disagreement"]


@dataclass(frozen=True)
class Evidence:
    """What a method may read to give its interval. A part that does not exist is None.

    Attributes
    ----------
    model : estimator
        The final model, trained on all of `sample`.
    sample, test : Sample
        The training rows as `X` and `y`, and the user's test rows or None.
    training_errors : int
        The training rows that the model misclassifies.
    fit : Fit or None
        For an SVM, its facts: `fit.solution` has `support_vectors`, `margin_rows` and `geometry`.
    folds : CrossValidation or None
        The out-of-fold predictions.
    held_out : HoldOut or None
        The answers on the test set if there is one, and else those of the hold-out model.
    disagreement : Disagreement or None
        How often the final and the hold-out model differ on the unlabelled rows.
    refusals : dict of ValueError
        Why "folds", "held_out" or "disagreement" is None, under that name.
    settings_tried, tried_outside : int
        The settings declared, or None; and those of them that a refit does not try again.
    shares, reweighted
        Each class's share of the population, and whether that is a stated prevalence.
    dependence : tuple of str
        Reasons to doubt that the rows are independent, which make every method unproved.
    unlabelled : Sample or None
        The rows for the disagreement bound, if it can use any.
    doubt : Doubt or None
        The last sign of dependence that was found in the rows.
    """

    model: Any
    study: Study
    solution: Solution | None = None
    folds: CrossValidation | None = None
    held_out: HoldOut | None = None
    disagreement: Disagreement | None = None
    latest: Latest | None = None
    refusals: dict[Part, ValueError] = field(default_factory=dict)

    @property
    def sample(self) -> Sample:
        return self.study.sample

    @property
    def test(self) -> Sample | None:
        return self.study.test

    @property
    def unlabelled(self) -> Sample | None:
        return None if self.reweighted else self.study.unlabelled

    @property
    def settings_tried(self) -> int | None:
        return self.study.settings_tried

    @property
    def dependence(self) -> tuple[str, ...]:
        return self.study.dependence

    @property
    def doubt(self) -> Doubt | None:
        return self.study.doubts[-1] if self.study.doubts else None

    @property
    def against_proofs(self) -> tuple[str, ...]:
        return (*self.study.dependence, *self.study.against_proofs)

    @property
    def sample_for_theorems(self) -> Sample:
        """The rows without the groups of stray copies, which independent rows can have too."""
        return self.sample if self.study.doubts or self.study.times else self.study.given

    @property
    def shares(self) -> Floats:
        return self.study.population_shares

    @property
    def class_shares(self) -> dict[Any, float]:
        """Each label's share of the population."""
        return dict(zip(self.sample.labels, self.shares.tolist(), strict=True))

    @property
    def reweighted(self) -> bool:
        return self.study.shares is not None

    @property
    def prevalence(self) -> Shares:
        return self.study.prevalence

    @cached_property
    def training_errors(self) -> int:
        # The cross-validation has the final model's answers, but of a long table only some.
        if self.folds is not None and (self.folds.final.codes >= 0).all():
            return int((self.folds.final.codes != self.sample.codes).sum())
        return int(mistakes(self.model, self.sample).sum())

    @cached_property
    def tried_outside(self) -> int:
        return tried_outside(self.model, self.settings_tried)

    @cached_property
    def aim(self) -> str:
        """The measure that the model was trained for, or is to be judged by."""
        if self.study.costs is not None:
            return "cost"
        return aim_of(self.model, len(self.sample.classes))

    @cached_property
    def fit(self) -> Fit | None:
        if self.solution is None:
            return None
        return Fit.of(
            self.model,
            self.sample_for_theorems,
            self.solution,
            settings_tried=self.settings_tried,
            sampled_by_class=self.reweighted,
            dependence=self.dependence,
            width_from_rows=self.study.width_from_rows,
        )

    @cached_property
    def evaluation(self) -> Evaluation | None:
        """Gives any cross-validated measure, if the folds could be trained."""
        if self.folds is None:
            return None
        objections = self.dependence
        if self.fit and lacks_its_weights(self.fit):
            objections += ("the folds were trained without the sample weights that the model had",)
        folds = self.folds.only_on(self.study.measured)
        stated = {"shares": self.study.shares, "costs": self.study.costs}
        return Evaluation.of_folds(folds, objections, self.tried_outside, **stated)

    @cached_property
    def training(self) -> Training:
        """What held-out rows are judged against."""
        error = self.measure("error", self.study.delta)
        return Training(
            seen=self.digest(),
            dependence=self.against_proofs,
            shares=self.class_shares,
            stated=self.reweighted,
            error=error.interval or Interval(0.0, 1.0),
        )

    def digest(self, rows: Indices | None = None) -> SeenRows:
        """Give a digest of the training rows, or of those `rows` that a second model had."""
        given = self.study.given
        if rows is not None:
            given = given.take(rows, rows if takes_kernel_matrix(self.model) else None)
        X = given.X
        if (originals := self.study.originals) is not None:
            # Copies among the training rows must not excuse further ones among the test rows.
            X = take_rows(X, np.flatnonzero(originals if rows is None else originals[rows]))
        seen = replace(SeenRows.of(X, given.named_groups()), dependence=self.against_proofs)
        if self.study.independent or given.groups is not None:
            return seen
        subjects = training_subjects(self.study.given.X, self.study.identifiers)
        return replace(seen, subjects=hashed_groups(subjects))

    def measure(self, name: str, delta: float) -> Estimate:
        """Give a cross-validated measure, or the reason why there is none."""
        if self.evaluation is None:
            reason = "The folds could not be trained and tested: " + str(self.refusals["folds"])
            return Estimate.not_applicable(reason)
        return self.evaluation.measure(name, delta)

    def class_error(self, code: int, delta: float) -> Estimate:
        """Give the cross-validated error on one class. Its ends are 0 and 1 if it is unknown."""
        if self.evaluation is None:
            return replace(self.measure("error", delta), low=0.0, high=1.0)
        return self.evaluation.class_error(code, delta)
