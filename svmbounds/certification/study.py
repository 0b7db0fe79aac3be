"""The arguments that `certify`, `cv_interval`, `compare` and `bound_curve` share, checked once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from svmbounds._core.arrays import Floats
from svmbounds.bounds.arguments import check_delta, counts
from svmbounds.remedies import option, remedy
from svmbounds.svm.costs import MissCost, check_miss_cost, class_costs
from svmbounds.svm.prevalence import Prevalence, class_of_bare_prevalence, population_shares
from svmbounds.svm.sets import check_coverage

from .measures.answers import Mask
from .measures.definitions import OF_ONE_CLASS, measured
from .models.description import (
    at_costs,
    own_costs,
    own_positive_label,
    own_prevalence,
    pointed_at,
    promises_a_sensitivity,
    told_of,
)
from .models.refit import check_refittable
from .models.sets import at_coverage, coverage_of
from .models.splitters import against_independence
from .resampling.periods import DEPENDS_ON_TIME, Times
from .resampling.workers import Workers
from .results.findings import Doubt
from .sample import Sample, class_position, hashed_groups, positive_class, shared_groups


@dataclass(frozen=True, kw_only=True)
class Study:
    """The rows, and the question that is asked of them.

    Attributes
    ----------
    given : the training rows, with the groups that have names: the caller's own, or a column's.
    grouped : the same rows, with any copies and runs joined into those groups.
    sample : the same rows, with the groups that are held out whole. With `times` those are periods.
    test, unlabelled : further rows, which play no part in the model.
    identifiers, test_identifiers : further columns that could name a subject.
    independent : whether the caller vouches for the rows, so that nothing is looked for.
    doubts : the signs of dependence that were found.
    copies : the number of rows that are held out together with an earlier copy.
    originals : marks the other rows, unless the copies are none or stray.
    measured : the rows that the measures count, if oversampled copies are left out of them.
    dependence : reasons to doubt that the groups are independent. They make everything unproved.
    against_proofs : lesser ones, which only a theorem cannot bear.
    chosen : the code of the positive class, unless it is just the last.
    named : whether the caller or a model named it.
    shares : each class's share of the population, if a prevalence was stated.
    costs : the cost of missing a row of each class, if any was stated.
    coverage : that of the prediction sets, if any are asked for.
    """

    given: Sample
    grouped: Sample
    test: Sample | None
    unlabelled: Sample | None
    times: Times | None
    identifiers: Mapping[str, pd.Series]
    test_identifiers: Mapping[str, pd.Series]
    independent: bool
    doubts: tuple[Doubt, ...] = ()
    copies: int = 0
    originals: Mask | None = None
    measured: Mask | None = None
    dependence: tuple[str, ...]
    against_proofs: tuple[str, ...] = ()
    delta: float
    chosen: int | None
    named: bool
    shares: Floats | None
    costs: Floats | None
    coverage: float | None
    settings_tried: int | None
    width_from_rows: bool
    nested: bool
    workers: Workers

    @classmethod
    def checked(
        cls,
        models: Sequence[Any],
        sample: Sample,
        delta: float = 0.05,
        *,
        positive: Any = None,
        prevalence: Prevalence | None = None,
        miss_cost: MissCost | None = None,
        coverage: float | None = None,
        settings_tried: int | None = None,
        test: Any = None,
        unlabelled: Any = None,
        width_from_rows: bool = False,
        nested: bool = False,
        n_jobs: int | None = None,
        progress: bool = False,
        time: Any = None,
        identifiers: Any = None,
        test_identifiers: Any = None,
        independent: bool = False,
        one_class: bool = False,
    ) -> Self:
        """Refuse a caller's mistakes before any time goes on training."""
        for model in models:
            _check_model(model, has_times=time is not None, one_class=one_class)
        sample.check_splittable(one_class=one_class)
        if prevalence is None:
            prevalence = own_prevalence(models)
        chosen = chosen_class(sample, positive, models, prevalence)
        shares = None if prevalence is None else _class_shares(sample, prevalence, chosen)
        _check_own_prevalences(models, sample, positive, shares)
        times = None if time is None else Times.checked(time, len(sample))
        in_groups = times.in_periods(sample) if times else sample
        test = None if test is None else _checked_test_set(test, sample)
        return cls(
            given=sample,
            grouped=sample,
            test=test,
            unlabelled=None if unlabelled is None else _checked_unlabelled(unlabelled, sample),
            times=times,
            identifiers=_checked_identifiers("identifiers", identifiers, len(sample)),
            test_identifiers=_checked_identifiers(
                "test_identifiers", test_identifiers, len(test or ())
            ),
            independent=independent,
            dependence=_declared_dependence(models, in_groups, times),
            delta=check_delta(delta),
            chosen=chosen,
            named=chosen_class(sample, positive, models) is not None,
            shares=shares,
            costs=_checked_costs(models, sample, miss_cost),
            coverage=_checked_coverage(models[0], coverage),
            settings_tried=_checked_settings_tried(settings_tried),
            width_from_rows=width_from_rows,
            nested=nested,
            workers=Workers(n_jobs, progress),
        )

    @cached_property
    def sample(self) -> Sample:
        return self.times.in_periods(self.grouped) if self.times else self.grouped

    @property
    def positive(self) -> int | None:
        return positive_class(self.chosen, len(self.sample.classes))

    @property
    def prevalence(self) -> dict[Any, float] | None:
        """The stated shares by label."""
        if self.shares is None:
            return None
        return dict(zip(self.sample.labels, self.shares.tolist(), strict=True))

    @property
    def miss_cost(self) -> dict[Any, float] | None:
        """The stated costs by label."""
        if self.costs is None:
            return None
        return dict(zip(self.sample.labels, self.costs.tolist(), strict=True))

    @property
    def measures(self) -> tuple[str, ...]:
        if self.sample.is_one_class:
            return OF_ONE_CLASS
        return measured(miss_cost=self.costs is not None, coverage=self.coverage is not None)

    @property
    def population_shares(self) -> Floats:
        """Each class's stated share, or else its share of the rows."""
        if self.shares is not None:
            return self.shares
        rows = np.bincount(self.sample.codes, self.measured)
        return np.asarray(rows / rows.sum())

    def pointed(self, model: Any) -> Any:
        """Give an unfitted model the chosen class, prevalence and costs, where it has none."""
        labels = self.sample.classes.tolist()
        if self.shares is not None:
            model = told_of(model, dict(zip(labels, self.shares.tolist(), strict=True)))
        if self.costs is not None:
            model = at_costs(model, dict(zip(labels, self.costs.tolist(), strict=True)))
        if self.chosen is not None:
            model = pointed_at(model, labels[self.chosen])
        return model


def chosen_class(
    sample: Sample, positive: Any, models: Sequence[Any] = (), prevalence: Prevalence | None = None
) -> int | None:
    """Say which class is meant: by `positive`, or else by a model's own `pos_label`.

    Failing both, a bare prevalence is taken for that of the smaller of two classes, and chooses it.
    """
    if positive is not None:
        return class_position(positive, sample.classes, "positive")
    if (label := own_positive_label(models)) is not None:
        return class_position(label, sample.classes, "The model's positive class")
    if isinstance(prevalence, Real):
        return class_of_bare_prevalence(np.bincount(sample.codes))
    return None


def check_labels_known(rows: Sample, classes: NDArray[Any]) -> None:
    if not set(rows.classes.tolist()) & set(classes.tolist()):
        raise ValueError(
            f"The test labels {rows.classes.tolist()} are none of the training labels "
            f"{classes.tolist()}. Write both in the same way."
        )


def _check_model(model: Any, *, has_times: bool, one_class: bool) -> None:
    check_refittable(model, one_class=one_class)
    if has_times and promises_a_sensitivity(model):
        raise ValueError(
            "No sensitivity can be guaranteed for rows that depend on time."
            + remedy("leave out " + option("sensitivity") + ", and read the estimated one")
        )


def _declared_dependence(
    models: Sequence[Any], sample: Sample, times: Times | None
) -> tuple[str, ...]:
    reasons: list[str] = []
    for model in models:
        reasons += against_independence(model, sample)
    if times:
        reasons.append(DEPENDS_ON_TIME)
    return tuple(dict.fromkeys(reasons))


def _checked_settings_tried(settings_tried: Any) -> int | None:
    if settings_tried is None:
        return None
    if np.ndim(settings_tried):
        raise ValueError(f"settings_tried must be a count, not {settings_tried!r}.")
    return int(counts("settings_tried", settings_tried, minimum=1))


def _checked_test_set(test: Any, sample: Sample) -> Sample:
    if not isinstance(test, tuple | list) or len(test) not in (2, 3):
        raise ValueError("test must be (X_test, y_test), or (X_test, y_test, groups_test).")
    try:
        rows = Sample.checked(*test)
    except ValueError as error:
        raise ValueError(f"In the test set: {error}") from error
    check_labels_known(rows, sample.classes)
    sample.check_same_features(rows.X, "test")
    if shared := shared_groups(hashed_groups(sample.named_groups()), rows.named_groups()):
        raise ValueError(
            f"The group {shared[0]!r} has both training and test rows. Keep each group on one side."
        )
    return rows


def _checked_unlabelled(unlabelled: Any, sample: Sample) -> Sample:
    """Read `X` or `(X, groups)`. The labels are dummies."""
    is_pair = isinstance(unlabelled, tuple) and len(unlabelled) == 2
    X, groups = unlabelled if is_pair and np.ndim(unlabelled[1]) < 2 else (unlabelled, None)
    try:
        rows = Sample.checked(X, np.zeros(np.shape(X)[:1], dtype=int), groups)
    except ValueError as error:
        raise ValueError(f"In the unlabelled rows: {error}") from error
    sample.check_same_features(rows.X, "unlabelled")
    return rows


def _checked_identifiers(argument: str, identifiers: Any, rows: int) -> dict[str, pd.Series]:
    if identifiers is None:
        return {}
    if not hasattr(identifiers, "items"):
        raise ValueError(f"{argument} must be a DataFrame, or map names to columns.")
    columns = {name: pd.Series(values) for name, values in identifiers.items()}
    for name, values in columns.items():
        if len(values) != rows:
            raise ValueError(f"{argument}[{name!r}] needs a value for each of the {rows} rows.")
    return columns


def _check_own_prevalences(
    models: Sequence[Any], sample: Sample, positive: Any, shares: Floats | None
) -> None:
    for model in models:
        own = own_prevalence([model])
        if own is None or shares is None:
            continue
        own_shares = _class_shares(sample, own, chosen_class(sample, positive, [model], own))
        if not np.allclose(own_shares, shares):
            raise ValueError(
                f"A model has the prevalence {own!r}, and so answers for another population than "
                "the one that is stated. Give the prevalence only once."
            )


def _checked_costs(
    models: Sequence[Any], sample: Sample, miss_cost: MissCost | None
) -> Floats | None:
    stated = [miss_cost, *(own_costs([model]) for model in models)]
    costs = [_class_costs(sample, each) for each in stated if each is not None]
    if not all(np.allclose(each, costs[0]) for each in costs):
        raise ValueError(
            "A model answers at other costs than those that are stated. Give the costs only once."
        )
    return costs[0] if costs else None


def _class_costs(sample: Sample, miss_cost: MissCost) -> Floats:
    check_miss_cost(miss_cost)
    labels = sample.classes.tolist()
    by_label = {
        labels[class_position(label, sample.classes, option("miss_cost"))]: cost
        for label, cost in miss_cost.items()
    }
    return class_costs(labels, by_label)


def _checked_coverage(model: Any, coverage: float | None) -> float | None:
    coverage = coverage_of(at_coverage(model, coverage))
    if coverage is not None:
        check_coverage(coverage)
    return coverage


def _class_shares(sample: Sample, prevalence: Prevalence, chosen: int | None) -> Floats:
    labels = sample.classes.tolist()
    if isinstance(prevalence, Mapping):  # A command line gives the labels as text.
        prevalence = {
            labels[class_position(label, sample.classes, "prevalence")]: share
            for label, share in prevalence.items()
        }
    return population_shares(labels, prevalence, chosen)
