"""Run the refits, act on any dependence that they show, and judge the rows that they answer."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from svmbounds.certification.checks.dependence import sign_in_the_folds
from svmbounds.certification.checks.judge import judge
from svmbounds.certification.checks.unlabelled import against_unlabelled
from svmbounds.certification.checks.visits import with_subjects
from svmbounds.certification.held_out.tested import Disagreement, HoldOut
from svmbounds.certification.intervals.holdout import score
from svmbounds.certification.models.refit import ends_in_a_search, quiet_searches
from svmbounds.certification.resampling.cross_validation import cross_validate
from svmbounds.certification.resampling.holdout import (
    answer_test_set,
    hold_out,
    measure_disagreement,
)
from svmbounds.certification.results.findings import Latest
from svmbounds.certification.sample import Sample
from svmbounds.certification.study import Study
from svmbounds.certification.theory.assumptions import against_hold_out_model, against_saved_winner
from svmbounds.progress import stage
from svmbounds.remedies import joined
from svmbounds.svm.errors import FitRefusedError

from .grouping import acting_on, after_reading_the_rows
from .record import Evidence
from .training import trained, trained_and_examined

Trainer = Callable[[Study], Evidence]


def gather_evidence(model: Any, study: Study, rng: np.random.Generator) -> Evidence:
    """Train the model if need be, examine it, and run every refit that a certificate needs."""
    # Separate streams give `cv_interval` the same folds, and keep the split whatever the folds do.
    (split_rng,) = rng.spawn(1)
    evidence = _gather(partial(trained_and_examined, model, split_rng), study, rng)
    with stage("hold-out", show=study.workers.progress):
        return _with_held_out_rows(evidence, split_rng)


def gather_folds(model: Any, study: Study, rng: np.random.Generator) -> Evidence:
    """Train and cross-validate the model, with related rows held out together."""
    return _gather(partial(trained, model), study, rng)


def _gather(train: Trainer, study: Study, rng: np.random.Generator) -> Evidence:
    study = after_reading_the_rows(study)
    state_of_rng = rng.bit_generator.state
    evidence = _trained_and_validated(train, study, rng)
    if study.independent or evidence.folds is None:
        return evidence

    with stage("checking independence", show=study.workers.progress):
        sign = sign_in_the_folds(
            evidence.model,
            evidence.folds,
            study.identifiers,
            study.workers,
            in_order=not study.times,
        )
    if sign is None:
        return evidence
    study = acting_on(sign, study)
    if not study.doubts[-1].is_settled:
        return replace(evidence, study=study)
    # Start again, the search included, exactly as if those groups had been given.
    rng.bit_generator.state = state_of_rng
    return _trained_and_validated(train, study, rng)


def _trained_and_validated(train: Trainer, study: Study, rng: np.random.Generator) -> Evidence:
    try:
        with stage("training", show=study.workers.progress):
            evidence = train(study)
    except FitRefusedError as refusal:
        # The refusal may speak of groups that the caller never gave.
        findings = [doubt.with_remedy for doubt in study.doubts if doubt.is_settled]
        refusal.args = (joined([str(refusal), *findings]),)
        raise
    try:
        folds = cross_validate(
            evidence.model, study.sample, rng, study.workers, study.nested, positive=study.positive
        )
    except FitRefusedError as refusal:
        return replace(evidence, refusals={"folds": refusal})
    return replace(evidence, folds=folds)


def judged_test_set(evidence: Evidence, test: Sample) -> HoldOut:
    """Ask the final model about a user's test rows, and judge those."""
    test = with_subjects(test, evidence.study.test_identifiers, evidence.training.seen)
    return judge(answer_test_set(evidence.model, test), evidence.training, evidence.study.delta)


def _with_held_out_rows(evidence: Evidence, rng: np.random.Generator) -> Evidence:
    study = evidence.study
    refusals = dict(evidence.refusals)
    held_out = None
    if study.test is None or study.unlabelled is not None:
        try:
            held_out = _judged_split(evidence, rng)
        except ValueError as refusal:
            refusals["held_out"] = refusal

    disagreement = None
    if study.shares is not None:
        refusals["disagreement"] = ValueError(
            "Unlabelled rows cannot be weighted by class, so this bound takes no prevalence."
        )
    elif study.unlabelled is None:
        refusals["disagreement"] = ValueError(
            "This bound needs unlabelled rows from the same source as the training rows."
        )
    elif held_out is None:
        refusals["disagreement"] = refusals["held_out"]
    else:
        disagreement = _judged_disagreement(evidence, held_out, study.unlabelled, rng)

    if study.test is not None:
        held_out = judged_test_set(evidence, study.test)
        refusals.pop("held_out", None)
    latest = _on_latest_rows(evidence)
    return replace(
        evidence, held_out=held_out, disagreement=disagreement, latest=latest, refusals=refusals
    )


def _judged_split(evidence: Evidence, rng: np.random.Generator) -> HoldOut:
    # The row then makes no claim and shows the message, so any model's way of refusing will do.
    try:
        with quiet_searches():
            held_out = evidence.held_out or hold_out(evidence.model, evidence.sample, rng)
    except ValueError as error:
        raise ValueError(
            "No model could be trained and tested with rows held out: " + str(error)
        ) from error
    except IndexError as error:
        if not ends_in_a_search(evidence.model):
            raise
        raise ValueError(
            "The search's own splits do not fit fewer rows. Give it a splitter, such as KFold."
        ) from error
    held_out = judge(held_out, evidence.training, evidence.study.delta)
    against_winner = against_saved_winner(evidence.model, evidence.settings_tried)
    held_out = held_out.with_objections(against_winner)
    if evidence.fit is None or held_out.training_rows is None:
        return held_out
    return held_out.with_objections(against_hold_out_model(evidence.fit, held_out.training_rows))


def _judged_disagreement(
    evidence: Evidence, held_out: HoldOut, unlabelled: Sample, rng: np.random.Generator
) -> Disagreement:
    seen = evidence.training.seen
    assert seen is not None
    disagreement = measure_disagreement(evidence.model, held_out, unlabelled, rng)
    objections = against_unlabelled(disagreement, evidence.sample, seen, rng)
    return replace(disagreement, objections=objections)


def _on_latest_rows(evidence: Evidence) -> Latest | None:
    study = evidence.study
    if study.times is None:
        return None
    is_late = study.times.codes >= study.times.first_late
    units = study.grouped.units
    latest = Latest(
        since=study.times.names[study.times.first_late],
        earlier_rows=int((~is_late).sum()),
        shared_groups=len(np.intersect1d(units[is_late], units[~is_late])),
    )
    try:
        held_out = study.times.hold_out_latest(evidence.model, study.grouped)
    except ValueError as error:
        return replace(latest, refusal=str(error))
    held_out = judge(held_out, evidence.training, study.delta)
    return replace(latest, score=score(held_out, study.delta, study.prevalence))
