"""The first evidence: the model trained on all rows, and what is best trained beside it."""

import copy
import time
from functools import partial
from typing import Any

import numpy as np

from svmbounds.certification.held_out.tested import HELD_OUT_SHARE, HoldOut
from svmbounds.certification.models.refit import (
    is_default_model,
    is_fitted,
    seconds_of_the_winner,
    threads_of,
)
from svmbounds.certification.resampling.cross_validation import work_of_folds
from svmbounds.certification.resampling.holdout import hold_out
from svmbounds.certification.resampling.workers import side_by_side
from svmbounds.certification.sample import Sample
from svmbounds.certification.study import Study
from svmbounds.certification.theory.training_data import fitted_on, inspect_model
from svmbounds.progress import foresee
from svmbounds.svm.threads import repays_threads, thread_count

from .record import Evidence


def trained(model: Any, study: Study) -> Evidence:
    return Evidence(fitted_on(model, study.sample), study)


def trained_and_examined(model: Any, split_rng: np.random.Generator, study: Study) -> Evidence:
    """Also recompute an SVM's solution, for the theorems.

    If the hold-out model is trained at the same time, its answers are there too, not yet judged.
    """
    examine = partial(inspect_model, model, study.sample)
    has_company = _trains_two_at_once(model, study)
    started = time.monotonic()
    if has_company:
        # The stream must be unused if the work has to start again.
        second = partial(_hold_out_if_possible, model, study.sample, copy.deepcopy(split_rng))
        examined, held_out = side_by_side(examine, second)
    else:
        examined, held_out = examine(), None
    fitted, solution = examined
    if fitted is not model:
        _foresee_the_rest(fitted, study, time.monotonic() - started, has_company)
    return Evidence(fitted, study, solution, held_out=held_out)


def _foresee_the_rest(fitted: Any, study: Study, seconds: float, had_company: bool) -> None:
    """From the first fit's `seconds`, tell the progress lines how long the others will take."""
    if study.test is None and not had_company:
        foresee("hold-out", (1 - HELD_OUT_SHARE) * seconds)
    if not study.nested:
        seconds = seconds_of_the_winner(fitted) or seconds
    own_threads = max(threads_of(fitted) // (2 if had_company else 1), 1)
    seconds *= own_threads / thread_count(study.workers.n_jobs)
    halves = 2 * 0.5**2  # Both stages train two models on half of the rows.
    foresee("cross-validation", seconds * (work_of_folds(study.sample, study.nested) + halves))
    if not study.independent:
        foresee("checking independence", seconds * halves)


def _trains_two_at_once(model: Any, study: Study) -> bool:
    """The default model's search leaves threads idle, which a second search can use."""
    sample = study.sample
    if study.test is not None or study.unlabelled is not None:
        return False
    if thread_count(study.workers.n_jobs) == 1:
        return False
    is_large = repays_threads(sample.X.shape, len(sample.classes))
    return is_large and is_default_model(model) and not is_fitted(model)


def _hold_out_if_possible(model: Any, sample: Sample, rng: np.random.Generator) -> HoldOut | None:
    try:
        return hold_out(model, sample, rng)
    except (ValueError, IndexError):
        return None  # It is tried again in its turn, which words the refusal.
