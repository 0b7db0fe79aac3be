"""`certify`: gather the evidence about one model, then read a certificate from it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from svmbounds.certification.analyses.baselines import checked_baselines
from svmbounds.certification.analyses.comparison import compare_with_baseline
from svmbounds.certification.analyses.importance import check_permutable, importances
from svmbounds.certification.analyses.on_test_rows import OnTestRows, other_mix_of_classes
from svmbounds.certification.analyses.participants import describe_participants
from svmbounds.certification.cautions import cautions
from svmbounds.certification.evidence import Evidence, gather_evidence
from svmbounds.certification.intervals.requirements import (
    Requirement,
    Requirements,
    checked_requirements,
    helped_by_the_threshold,
    verdicts,
)
from svmbounds.certification.intervals.tabulation import Subgroups, checked_subgroups, tabulate
from svmbounds.certification.methods import (
    Method,
    OwnMethods,
    proved_bound,
    rows_of,
    with_own_methods,
)
from svmbounds.certification.models.description import describe, false_alarms_aimed_at
from svmbounds.certification.models.one_class import (
    is_one_class,
    labels_for,
    refuse_with_one_class,
    with_test_labels,
)
from svmbounds.certification.models.sets import at_coverage
from svmbounds.certification.procedure import (
    describe_handling,
    describe_procedure,
    describe_sets,
    out_of_fold_table,
)
from svmbounds.certification.results.estimate import ClassError, Estimate
from svmbounds.certification.results.findings import Procedure
from svmbounds.certification.results.measures import Comparison, Measures
from svmbounds.certification.results.one_class import OneClass
from svmbounds.certification.sample import Sample, plain_label
from svmbounds.certification.study import Study
from svmbounds.progress import stage
from svmbounds.svm.costs import MissCost
from svmbounds.svm.fingerprint import fingerprint
from svmbounds.svm.prevalence import Prevalence

from .certificate import Certificate


def certify(
    model: Any,
    X: Any,
    y: Any = None,
    delta: float = 0.05,
    *,
    settings_tried: int | None = None,
    test: Any = None,
    groups: Any = None,
    random_state: Any = None,
    prevalence: Prevalence | None = None,
    sample_weight: Any = None,
    nested: bool = False,
    n_jobs: int | None = None,
    progress: bool = False,
    positive: Any = None,
    subgroups: Any = None,
    test_subgroups: Any = None,
    baseline: Any = None,
    unlabelled: Any = None,
    methods: OwnMethods = None,
    width_from_rows: bool = False,
    time: Any = None,
    identifiers: Any = None,
    importance: bool = False,
    require: Requirements = None,
    independent: bool = False,
    test_identifiers: Any = None,
    coverage: float | None = None,
    miss_cost: MissCost | None = None,
) -> Certificate:
    """Say how often `model`, trained on `X` and `y`, will be wrong on new data.

    Parameters
    ----------
    model : classifier
        Any scikit-learn classifier, pipeline or search; it is left as it is. If it is unfitted, a
        clone is trained. If it is fitted, `X` and `y` must be its training rows. The theorems
        about the training rows need an SVM, ours or scikit-learn's. Without `y` it is a one-class
        model, such as `AutoOneClassSVM`, `OneClassSVM` or any outlier detector.
    X : array-like, sparse matrix or DataFrame of shape (rows, features)
        The rows, in any form that `model` takes.
    y : array-like of shape (rows,), optional
        Their labels. A one-class model takes none, and its error is its rate of false alarms: the
        share of new rows of the same class that it rejects.
    delta : float, default=0.05
        The chance of a miss, so that the confidence is 1 - delta.
    settings_tried : int, optional
        How many settings, listed beforehand, were tried on these rows, counting those of a search
        inside `model`. 1 means that the settings and the preprocessing were fixed in advance.
        Until it is given, every theorem about the training rows is unproved.
    test : tuple, optional
        ``(X_test, y_test)`` or ``(X_test, y_test, groups_test)``: rows that played no part in the
        model. The hold-out row is then about the model trained on all of `X`. With one class,
        `y_test` is None, and `X_test` alone will do.
    groups : array-like of shape (rows,), optional
        Rows that share a value are held out together.
    random_state : int, RandomState or Generator, optional
        Seeds the folds and the hold-out split, together with the data. None means 0. Do not try
        several.
    prevalence : dict or float, optional
        For rows that were sampled by class, ``{label: share of the population}``. One class may be
        left out. A bare number is the share of the positive class. An unfitted `AutoSVC` is then
        trained for that population. By default it is the model's own `prevalence`.
    sample_weight : array-like of shape (rows,), optional
        Passed to each fit. The error still counts every row once.
    nested : bool, default=False
        Repeat a search inside each fold, instead of measuring its optimism.
    n_jobs : int, optional
        Threads for the refits.
    progress : bool, default=False
        Show progress on standard error.
    positive : label, optional
        The class that sensitivity is about. By default it is the `pos_label` of the model or of its
        scorer; or with a bare `prevalence` the smaller of two classes; or else the last of two in
        sorted order.
    subgroups, test_subgroups : array-like, DataFrame or dict, optional
        A value for each training row and each test row, such as its site or sex; or several such
        columns by name. The measures are also given for each value.
    baseline : str, Series, classifier or a list of them, optional
        What to compare with, on the same folds and test rows and at the same operating point:
        "logistic", "forest", "boosting", any classifier, or an existing score. That is a column's
        name, a Series or, with a test set, a pair of Series. A score is judged by its ranks,
        on the rows that have it.
    unlabelled : array-like or tuple, optional
        More rows from the same source, without labels, that played no part in the model; or
        ``(X_unlabelled, groups_unlabelled)``. They give a proved bound on the final model.
    methods : function, list of functions or dict, optional
        Bounds of your own, which become further rows. Each takes an `Evidence` and δ, and returns
        a `Row`, an upper bound, or a lower and an upper end.
    width_from_rows : bool, default=False
        Whether the number of features is the largest index in these rows, as in LIBSVM text. The
        theorems that need it fixed beforehand are then unproved.
    time : array-like of shape (rows,), optional
        When each row was recorded: numbers, dates or an ordered `Categorical`. Periods are held out
        together, the latest rows are tested apart, and nothing is proved.
    identifiers, test_identifiers : DataFrame or dict of array-like, optional
        Columns outside `X`, and the same for the test rows, that might name a subject. Like a
        DataFrame's own columns and index, and the order of the rows, they are tested for
        dependence. A `category` column is not.
    importance : bool, default=False
        Measure what the model loses when each column is shuffled. It takes at most 500 columns.
    require : str or list of str, optional
        An acceptance test, such as ``"sensitivity>=0.98"``, on the test set or else the folds.
    independent : bool, default=False
        Take the rows to be independent, apart from `groups` and `time`. By default copies, and
        subjects or runs that are found in the rows, are held out together.
    coverage : float from 0.5 to 0.998, optional
        Make prediction sets that hold the true class for this share of each class's rows, and
        measure them. It needs the default model. By default it is the model's own `coverage`.
    miss_cost : dict, optional
        ``{label: cost}`` of giving a row of that class another answer; any other class costs 1. An
        unfitted `AutoSVC` then gives the answer with the least expected cost, and so does each
        baseline that has probabilities. Any other model is measured as it is.

    Returns
    -------
    Certificate
        Print it for the report.

    Raises
    ------
    FitRefusedError
        If these rows and settings define no usable classifier.

    See Also
    --------
    cv_interval : The interval to quote, alone.
    compare : An interval for the difference between two models.
    holdout_interval, scenario_interval, compression_bound : Bounds, with their references.
    pac_bayes_bound, rademacher_bound, vc_interval, confidence_interval : The other bounds.

    References
    ----------
    .. [1] M. Kääriäinen, "Generalization error bounds using unlabeled data", Conference on
           Learning Theory, 2005. It is the source of the bound from `unlabelled` rows.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from svmbounds import NuSVC
    >>> X, y = make_moons(400, noise=0.2, random_state=0)
    >>> certificate = certify(NuSVC(nu=0.15, gamma=1.0), X, y, settings_tried=1)
    >>> certificate["scenario"].guarantee, certificate["cross-validation"].guarantee
    ('proved', 'estimated')
    >>> certificate.interval.high < 0.1 < certificate["scenario"].high
    True
    """
    # 1. Check every argument, before any time goes on training.
    if one_class := is_one_class(model):
        refuse_with_one_class(
            positive=positive,
            prevalence=prevalence,
            miss_cost=miss_cost,
            coverage=coverage,
            baseline=baseline,
            importance=importance,
            unlabelled=unlabelled,
        )
    sample = Sample.checked(X, labels_for(model, X, y), groups, sample_weight)
    study = Study.checked(
        [model],
        sample,
        delta,
        positive=positive,
        prevalence=prevalence,
        miss_cost=miss_cost,
        coverage=coverage,
        settings_tried=settings_tried,
        test=with_test_labels(model, test),
        unlabelled=unlabelled,
        width_from_rows=width_from_rows,
        nested=nested,
        n_jobs=n_jobs,
        progress=progress,
        time=time,
        identifiers=identifiers,
        test_identifiers=test_identifiers,
        independent=independent,
        one_class=one_class,
    )
    registry = with_own_methods(methods)
    if test is None and test_subgroups is not None:
        raise ValueError("test_subgroups describes the rows of a test set. Give test= too.")
    subgroups = checked_subgroups(subgroups, len(sample))
    test_subgroups = checked_subgroups(test_subgroups, len(study.test or ()))
    baselines = checked_baselines(baseline, model, study)
    requirements = checked_requirements(require, study.positive, study.measures)
    if importance:
        check_permutable(model, sample)

    # 2. Train the model and its refits, and judge the rows that they answer.
    rng = sample.random_generator(random_state)
    evidence = gather_evidence(at_coverage(study.pointed(model), coverage), study, rng)

    # 3. Turn the answers into estimates.
    with stage("intervals", show=progress):
        procedure = describe_procedure(evidence, getattr(y, "name", None), random_state)
        certificate = _read_evidence(evidence, procedure, registry, subgroups)
        if study.test is None:
            certificate = _with_verdicts(certificate, requirements, evidence.measure)
        else:
            certificate = _with_test_results(certificate, evidence, test_subgroups, requirements)

        # 4. Answer the further questions, which need refits of their own.
        comparisons: list[Comparison] = []
        for rival in baselines:
            comparisons += compare_with_baseline(evidence, rival, rng)
        certificate = replace(certificate, comparisons=tuple(comparisons))
        if importance:
            certificate = replace(certificate, importances=importances(evidence, rng))

    # 5. Say what a reader should know before quoting any of it.
    return replace(certificate, warnings=tuple(cautions(evidence, certificate)))


def _read_evidence(
    evidence: Evidence, procedure: Procedure, registry: Mapping[str, Method], subgroups: Subgroups
) -> Certificate:
    """Give what every certificate has: the facts of the model, its bounds and its measures."""
    delta = evidence.study.delta
    one_class = None
    if evidence.sample.is_one_class:
        one_class = OneClass(target=false_alarms_aimed_at(evidence.model))
    return Certificate(
        model=evidence.model,
        seen=evidence.training.seen,
        fingerprint=fingerprint(evidence.model),
        settings=describe(evidence.model).settings,
        features=int(np.prod(evidence.sample.X.shape[1:])),
        support_vectors=evidence.solution.support_vectors if evidence.solution else None,
        training_errors=evidence.training_errors,
        procedure=procedure,
        handling=describe_handling(evidence),
        participants=describe_participants(evidence),
        delta=delta,
        bounds=rows_of(evidence, delta, registry),
        proved=proved_bound(evidence, delta),
        metrics=_cross_validated_measures(evidence, subgroups),
        classes=_class_errors(evidence),
        reweighted=evidence.reweighted,
        dependence=evidence.against_proofs,
        predictions=out_of_fold_table(evidence),
        one_class=one_class,
        sets=describe_sets(evidence),
        latest=evidence.latest,
        doubts=evidence.study.doubts,
    )


def _with_test_results(
    certificate: Certificate,
    evidence: Evidence,
    subgroups: Subgroups,
    requirements: Sequence[Requirement],
) -> Certificate:
    study = evidence.study
    held_out = evidence.held_out
    assert held_out is not None
    subgroups = {column: values[held_out.rows] for column, values in subgroups.items()}
    results = OnTestRows(
        held_out, study.delta, study.positive, study.prevalence, subgroups, study.miss_cost
    )
    differences = list(results.differences(certificate.metrics))
    if study.test is not None and not evidence.reweighted:
        differences += other_mix_of_classes(study.test, evidence.sample_for_theorems)
    certificate = replace(
        certificate,
        test=results.score(),
        test_metrics=results.metrics,
        differences=tuple(differences),
    )
    return _with_verdicts(certificate, requirements, results.evaluation.measure)


def _with_verdicts(
    certificate: Certificate,
    requirements: Sequence[Requirement],
    measure: Callable[[str, float], Estimate],
) -> Certificate:
    outcomes = verdicts(requirements, measure, certificate.delta)
    outcomes = tuple(helped_by_the_threshold(verdict, certificate) for verdict in outcomes)
    return replace(certificate, requirements=outcomes)


def _cross_validated_measures(evidence: Evidence, subgroups: Subgroups) -> Measures:
    study = evidence.study
    labels = tuple(map(plain_label, study.sample.answer_classes))
    if evidence.evaluation is not None:
        shown = study.workers.progress
        return tabulate(evidence.evaluation, labels, study.delta, subgroups, progress=shown)
    reasons = {name: evidence.measure(name, study.delta) for name in study.measures}
    positive = None if study.positive is None else labels[study.positive]
    return Measures(reasons, rows=0, labels=labels, positive=positive, confusion=())


def _class_errors(evidence: Evidence) -> tuple[ClassError, ...]:
    rows = np.bincount(evidence.sample.codes)
    classes = []
    for code, label in enumerate(evidence.sample.labels):
        error = evidence.class_error(code, evidence.study.delta)
        share = float(evidence.shares[code])
        cost = (evidence.study.miss_cost or {}).get(label)
        classes.append(
            ClassError.of(error, label=label, rows=int(rows[code]), share=share, cost=cost)
        )
    return tuple(classes)
