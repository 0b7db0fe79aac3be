"""Fits that run at once: their share of the threads, and a certificate that does not show it."""

import operator
import threading
import time
import weakref
from functools import partial

import numpy as np
import pytest
import sklearn
from sklearn.dummy import DummyClassifier
from tqdm import TMonitor

import svmbounds as sb
from svmbounds.certification.evidence import training
from svmbounds.certification.resampling import out_of_fold
from svmbounds.certification.resampling.workers import Workers, in_parallel, side_by_side
from svmbounds.certification.sample import Sample
from svmbounds.svm.threads import Threads, stop_if_abandoned
from tests.svm.auto.data import logistic


def threads_of_a_fit():
    with Threads(8) as threads:
        return threads.count


def test_jobs_share_the_threads_only_while_both_run():
    both_have_counted = threading.Barrier(2, timeout=60)
    first_has_ended = threading.Event()

    def first():
        count = threads_of_a_fit()
        both_have_counted.wait()
        return count

    def second():
        count = first()
        assert first_has_ended.wait(timeout=60)
        return count, threads_of_a_fit()

    results = in_parallel([first, second], n_jobs=8)
    assert next(results) == 4
    first_has_ended.set()
    assert next(results) == (4, 8)
    assert threads_of_a_fit() == 8


def test_a_fit_that_began_alone_takes_over_the_thread_of_a_job_that_has_ended():
    fit_has_begun, other_has_ended = threading.Event(), threading.Event()
    last_two_meet = threading.Barrier(2, timeout=60)

    def work(piece):
        if piece == "first":
            fit_has_begun.set()
            assert other_has_ended.wait(timeout=60)
        else:
            last_two_meet.wait()
        return piece

    def fit():
        with Threads(2) as threads:
            return threads.each(work, ["first", "second", "third"])

    results = in_parallel([lambda: fit_has_begun.wait(timeout=60), fit], n_jobs=2)
    assert next(results)
    other_has_ended.set()
    assert next(results) == ["first", "second", "third"]


@pytest.mark.parametrize("where", ["in another job", "in another piece"])
def test_a_failure_reaches_the_threads_within_a_fit(where):
    has_begun = threading.Event()
    outcomes = []

    def fail():
        assert has_begun.wait(timeout=60)
        raise KeyboardInterrupt

    def go_on():
        has_begun.set()
        for _ in range(10_000):
            time.sleep(0.001)
            stop_if_abandoned()
        outcomes.append("never stopped")

    def fit(pieces):
        with Threads(4) as threads:
            threads.each(operator.call, pieces)

    if where == "in another job":
        run = partial(side_by_side, fail, partial(fit, [go_on, go_on]))
    else:
        run = partial(fit, [fail, go_on])
    with pytest.raises(KeyboardInterrupt):
        run()
    assert outcomes == []


def test_a_result_is_not_kept_once_it_is_handed_over():
    results = in_parallel([lambda: np.zeros(3)] * 3, n_jobs=2)
    first = weakref.ref(next(results))
    next(results)
    next(results)
    assert first() is None


def plain_rows():
    X, y, _ = logistic(900)
    return X, y, {}


def rows_of_hidden_subjects():
    """The search starts again once the folds have shown that the subjects matter."""
    rng = np.random.default_rng(0)
    subjects = rng.permutation(900) % 60
    X = rng.normal(size=(60, 6))[subjects] + 0.2 * rng.normal(size=(900, 6))
    y = (subjects % 2) ^ (rng.random(900) < 0.25)
    return X, y, {"identifiers": {"visit": subjects}}


@pytest.mark.parametrize("draw", [plain_rows, rows_of_hidden_subjects])
def test_training_the_hold_out_model_alongside_changes_no_number(monkeypatch, draw):
    X, y, options = draw()
    trained_alongside = []

    def hold_out(*arguments, real=training.hold_out):
        trained_alongside.append(real(*arguments))
        return trained_alongside[-1]

    monkeypatch.setattr(training, "hold_out", hold_out)
    one = sb.certify(sb.default_pipeline(), X, y, **options)
    two = sb.certify(sb.default_pipeline(), X, y, n_jobs=2, **options)
    assert len(trained_alongside) == (2 if options else 1)
    assert two["holdout"].model is trained_alongside[-1].model
    assert two.to_dict() == one.to_dict()
    risks = [certificate["holdout"].model.predict_proba(X) for certificate in (one, two)]
    np.testing.assert_array_equal(*risks)


@pytest.mark.parametrize("failure", [KeyboardInterrupt, ZeroDivisionError])
@pytest.mark.parametrize("run", [side_by_side, lambda *jobs: list(in_parallel(jobs, 2))])
def test_a_failure_stops_the_other_fit_and_leaves_no_thread(failure, run):
    X, y, _ = logistic(100)
    has_started = threading.Event()
    fits = []

    def fail():
        assert has_started.wait(timeout=60)
        raise failure

    def fit_for_long():
        for _ in range(10_000):
            fits.append(sb.NuSVC(0.3).fit(X, y))
            has_started.set()

    threads = threading.enumerate()
    with pytest.raises(failure):
        run(fail, fit_for_long)
    assert len(fits) < 10_000
    assert set(threading.enumerate()) <= set(threads)


def test_each_job_has_the_callers_settings_of_scikit_learn():
    with sklearn.config_context(working_memory=7):
        configs = list(in_parallel([sklearn.get_config] * 3, n_jobs=2))
    assert [config["working_memory"] for config in configs] == [7, 7, 7]


def test_a_hold_out_that_cannot_be_trained_is_refused_in_the_same_words():
    X, y, _ = logistic(900)
    last_rows = [(np.arange(800), np.arange(800, 900))]  # The hold-out model has fewer.
    model = sb.AutoSVC(cv=last_rows)
    one, two = (sb.certify(model, X, y, n_jobs=n_jobs)["holdout"] for n_jobs in (1, 2))
    assert one.interval is None
    assert two == one


@pytest.mark.parametrize("failure", [KeyboardInterrupt, MemoryError])
def test_a_failure_while_answers_are_stored_leaves_no_thread(monkeypatch, failure):
    def fail(*_):
        raise failure

    X, y, _ = logistic(100)
    sample = Sample.checked(X, y)
    folds = out_of_fold.assign_folds(sample, 1, np.random.default_rng(0))
    monkeypatch.setattr(out_of_fold._Models, "add", fail)
    before = set(threading.enumerate())
    # A notebook keeps the last error, and with it every frame that it passed through.
    with pytest.raises(failure) as kept:
        out_of_fold.predict_out_of_fold(DummyClassifier(), sample, folds, Workers(2, progress=True))
    started = set(threading.enumerate()) - before
    assert [thread for thread in started if not isinstance(thread, TMonitor)] == []
    assert kept.traceback
