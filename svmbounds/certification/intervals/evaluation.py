"""From a measure's record to its interval, whether the rows were cross-validated or held out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy import special

from svmbounds._core.arrays import Floats
from svmbounds.bounds import Interval
from svmbounds.certification import tuning
from svmbounds.certification.held_out.cross_validation import CrossValidation
from svmbounds.certification.held_out.tested import Costs, HoldOut, Shares
from svmbounds.certification.measures.answers import Answers, Linearised, UnavailableError
from svmbounds.certification.measures.definitions import MEASURES, Definition, Scale, measured_on
from svmbounds.certification.measures.exact import Exact, exact_interval
from svmbounds.certification.measures.precision import Precision, binomial_interval
from svmbounds.certification.measures.sets import check_folds_rule_out_alike
from svmbounds.certification.results.estimate import Estimate, Guarantee

from .allowances import (
    Allowances,
    learning_gain,
    may_only_favour_a_class,
    variation_between_fits,
)

_FROM_FOLDS = "From the same refits as the error, and widened in the same ways."
_AFTER_A_SEARCH = " The estimate includes an allowance for the search's optimism."
_APPROXIMATE = (
    "From the variance of the rows' influences. No theorem covers it at this size; its coverage is "
    "measured by the audit."
)
FAILED_THE_AUDIT = "in some of the audit's scenarios this interval misses too often"


@dataclass(frozen=True)
class Estimator:
    """All of one measure's work that does not depend on δ. Its `interval` is for the loss.

    `weights` says how much each row matters, and `dependence` is the factor for the folds. The
    upper end is taken at δ/`choices`.
    """

    definition: Definition
    answers: Answers
    measure: Linearised
    influence: Floats
    weights: Floats
    precision: Precision
    dependence: float = 1.0
    allowances: Allowances = Allowances()  # noqa: RUF009 - it is immutable
    discounted_mistakes: float = 0.0
    choices: int = 1
    exact: Exact | None = None

    @property
    def scale(self) -> Scale:
        return self.definition.scale_for(self.answers)

    @property
    def loss(self) -> float:
        limits = self.scale.limits
        return float(np.clip(self.measure.loss + self.allowances.search, *limits))

    @property
    def is_bounded(self) -> bool:
        return bool(np.isfinite(self.scale.limits).all())

    @property
    def estimate(self) -> float:
        return self.scale.value(self.loss)

    @property
    def allowance(self) -> float:
        """The part of the estimate that is there for a search's optimism."""
        plain = self.scale.value(self.measure.loss)
        return 0.0 if self.estimate == plain else self.estimate - plain

    def interval(self, delta: float) -> Interval:
        if self.exact:
            return self.exact.interval(delta)
        low, high = self._two_sided(delta)
        if self.choices > 1:
            high = self._two_sided(delta / self.choices).high
        return Interval(low, high)

    def _two_sided(self, delta: float) -> Interval:
        loss = self.loss
        precision = self.precision
        if not self.is_bounded:
            variance = (precision.variance + precision.step**2) * precision.few_groups(delta)
            radius = -special.ndtri(delta / 2) * np.sqrt(self.dependence * variance)
            return self.allowances.widen(loss, Interval(loss - radius, loss + radius), delta)
        trials = precision.trials(self.measure.loss, delta) / self.dependence
        discounted = max(loss - self.discounted_mistakes / trials, 0)
        (low, lowest), (high, _) = np.array(binomial_interval([loss, discounted], trials, delta))
        low, high = self.allowances.widen(loss, Interval(low, high), delta)
        return Interval(*np.clip([min(low, lowest), high], *self.scale.limits).tolist())


@dataclass(frozen=True)
class Evaluation:
    """The answers of a test set or, with `folds`, of a cross-validation.

    Every interval is taken at δ/`tried`, and any of the `objections` makes it unproved.
    """

    answers: Answers
    objections: tuple[str, ...] = ()
    folds: CrossValidation | None = None
    tried: int = 1
    _estimators: dict[str, Estimator] = field(default_factory=dict, init=False, compare=False)
    # By class and δ. Their estimators would take too much memory to keep.
    _of_classes: dict[tuple[int, float], dict[str, Estimate]] = field(
        default_factory=dict, init=False, compare=False
    )

    @classmethod
    def of_folds(
        cls, folds: CrossValidation, objections: Iterable[str] = (), tried: int = 1, **scope: Any
    ) -> Self:
        return cls(replace(folds.answers, **scope), (*objections, *folds.objections), folds, tried)

    @classmethod
    def of_test_rows(
        cls, held_out: HoldOut, positive: int | None, shares: Shares = None, costs: Costs = None
    ) -> Self:
        return cls(held_out.answers(shares, positive, costs), held_out.objections)

    def about(self, **scope: Any) -> Self:
        """Give the same for other `shares` or a `subgroup`."""
        return replace(self, answers=replace(self.answers, **scope))

    def about_class(self, positive: int) -> Self:
        """Give the same for another positive class."""
        return replace(self, answers=self.answers.about_class(positive))

    def measures(self, delta: float, names: Iterable[str] = ()) -> dict[str, Estimate]:
        """Give the named measures, or else all that these answers were gathered for."""
        return {name: self.measure(name, delta) for name in names or measured_on(self.answers)}

    def measure(self, name: str, delta: float) -> Estimate:
        """Give a measure's interval with its guarantee, or the reason why it has none."""
        try:
            estimator = self.estimator(name)
        except UnavailableError as reason:
            return Estimate.not_applicable(str(reason))
        of_loss = estimator.interval(delta / self.tried)
        low, high = sorted(map(estimator.scale.value, of_loss))
        basis = self._method(name, estimator) + self.correction
        earns: Guarantee = "proved" if estimator.exact else "estimated"
        judged = Estimate.judged(low, high, basis, self.against(estimator.definition), earns)
        return replace(judged, estimate=estimator.estimate, allowance=estimator.allowance)

    def class_measures(self, code: int, delta: float, names: Sequence[str]) -> dict[str, Estimate]:
        """Give the named measures of one class against the rest."""
        known = self._of_classes.setdefault((code, delta), {})
        if unknown := [name for name in names if name not in known]:
            known |= self.about_class(code).measures(delta, unknown)
        return {name: known[name] for name in names}

    def class_error(self, code: int, delta: float) -> Estimate:
        """Give the error on one class: 1 minus its sensitivity, and from 0 to 1 if unknown."""
        sensitivity = self.class_measures(code, delta, ["sensitivity"])["sensitivity"]
        if sensitivity.estimate is None or sensitivity.interval is None:
            return replace(sensitivity, low=0.0, high=1.0)
        return replace(
            sensitivity,
            estimate=1 - sensitivity.estimate,
            low=1 - sensitivity.interval.high,
            high=1 - sensitivity.interval.low,
            allowance=0.0 - sensitivity.allowance,
        )

    def within_class(self, code: int) -> Self:
        """Give the same for the rows of one class, on which no prevalence has any bearing."""
        return self.about(subgroup=self.answers.truth == code, shares=None)

    def _method(self, name: str, estimator: Estimator) -> str:
        if self.folds is None:
            return estimator.exact.basis if estimator.exact else _APPROXIMATE
        if name == "error" and self.answers.subgroup is None:
            return self.folds.note(estimator.allowance)
        return _FROM_FOLDS + _AFTER_A_SEARCH if estimator.allowance else _FROM_FOLDS

    def against(self, definition: Definition, suffix: str = "") -> tuple[str, ...]:
        """Give the objections to a measure or, with the suffix "-difference", to a comparison."""
        kind = "folds" if self.folds else "test"
        if kind + suffix in definition.unproved:
            return (*self.objections, FAILED_THE_AUDIT)
        return self.objections

    @property
    def correction(self) -> str:
        if self.tried == 1:
            return ""
        return f" It is taken at delta/{self.tried}, for settings chosen on all the rows."

    def estimator(self, name: str) -> Estimator:
        """Raises `UnavailableError` if these answers give the measure no value."""
        if name not in self._estimators:
            estimator = _on_fresh_rows(MEASURES[name], self.answers)
            if self.folds is None:
                estimator = replace(estimator, exact=exact_interval(name, estimator.answers))
            else:
                estimator = _for_the_final_model(estimator, self.folds)
            self._estimators[name] = estimator
        return self._estimators[name]


def _on_fresh_rows(definition: Definition, answers: Answers) -> Estimator:
    answers = definition.suited(answers)
    measure = definition.compute(answers)
    influence = answers.influence(measure.of_rows(answers.predictions))
    weights = answers.weights if measure.rows is None else answers.weights * measure.rows
    if definition.conditions_on:  # Each class or side then matters as much as another.
        strata = answers.is_positive.astype(np.intp) if definition.of_positive else answers.truth
        weights = weights / np.bincount(strata, weights).clip(1e-300)[strata]
    precision = Precision.of(influence, measure.step, answers.groups, weights)
    return Estimator(definition, answers, measure, influence, weights, precision)


def _for_the_final_model(estimator: Estimator, folds: CrossValidation) -> Estimator:
    definition = estimator.definition
    answers = estimator.answers
    measure = estimator.measure
    if definition.needs == "sets" and definition is not MEASURES["coverage"]:
        check_folds_rule_out_alike(folds.final, folds.out_of_fold.fold_models)
    below, above, excess = variation_between_fits(folds.out_of_fold, folds.final, answers, measure)
    allowances = Allowances(spread_below=below, spread_above=above)
    # The other allowances are for a model that is better or worse than it seems.
    if definition.scale.better:
        is_a_part = definition.partial or answers.subgroup is not None
        times = tuning.LEARNING_IN_A_PART if is_a_part else tuning.LEARNING
        learning = max(times * learning_gain(folds.out_of_fold, answers, measure), measure.artefact)
        if definition.needs == "sets":
            # One more row of a class can move its cut-off by a whole rank, and that shows at once.
            learning = max(learning, -excess)
        search, doubt = folds.optimism.allowances(answers, measure) if folds.optimism else (0, 0)
        # A thin margin misplaces the threshold far more than it disorders the scores.
        distance = folds.distance_to_refusal if definition.needs == "labels" else np.inf
        allowances = Allowances(search, doubt, learning, below, above, max(excess, 0.0), distance)
    rewards_a_favourite = definition.needs == "labels" and not definition.conditions_on
    chose_a_class = rewards_a_favourite and may_only_favour_a_class(folds.answers)
    return replace(
        estimator,
        choices=2 if chose_a_class else 1,
        dependence=definition.dependence.factor(estimator.precision.instability),
        allowances=allowances,
        discounted_mistakes=tuning.DISCOUNTED_MISTAKES if definition.partial else 0.0,
    )
