import io
import re
import sys
import threading
import time
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

import svmbounds as sb
from svmbounds import progress


class Stream(io.StringIO):
    """A standard error that lets a test wait until it holds some text."""

    def __init__(self, terminal):
        super().__init__()
        self.terminal, self.changed = terminal, threading.Condition()

    def isatty(self):
        return self.terminal

    def write(self, text):
        with self.changed:
            super().write(text)
            self.changed.notify_all()

    def wait_for(self, text):
        with self.changed:
            return self.changed.wait_for(lambda: text in self.getvalue(), timeout=60)


def test_a_log_gets_plain_lines_while_the_work_is_inside_one_call(monkeypatch):
    monkeypatch.setattr(sys, "stderr", log := Stream(terminal=False))
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.01)
    with progress.stage("training"):
        for done in progress.track(range(2), "search"):
            assert log.wait_for(f"training: search, {done} of 2 fits")
    assert all(re.fullmatch(r"\[\d+ s\] training.*", line) for line in log.getvalue().splitlines())


@pytest.mark.parametrize("terminal", [False, True])
def test_the_time_left_counts_the_pace_so_far_and_the_stages_to_come(monkeypatch, terminal):
    monkeypatch.setattr(sys, "stderr", stream := Stream(terminal))
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0.01)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_REDRAWS", 0.01)
    clock = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr(progress, "time", clock)
    with progress.stage("certifying"):
        progress.foresee("hold-out", 100)
        with progress.stage("folds", total=4) as folds:
            clock.monotonic = lambda: 180.0
            folds.update()
            assert stream.wait_for("about 11 min left")
        with progress.stage("hold-out"):
            clock.monotonic = lambda: 210.0
            assert stream.wait_for("about 70 s left")


def test_the_time_left_falls_while_the_next_fit_runs(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr(progress, "time", clock)
    with progress.stage("folds", total=4, show=False) as folds:
        clock.monotonic = lambda: 20.0
        folds.update()
        clock.monotonic = lambda: 35.0
        assert folds.seconds_left == 45


def test_a_terminal_gets_a_bar(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Stream(terminal=True))
    assert list(progress.track("ab", "folds")) == ["a", "b"]
    assert "\rfolds:   0%" in terminal.getvalue()


@pytest.mark.parametrize(("terminal", "show"), [(True, False), (False, True)])
def test_a_hidden_stage_and_a_short_one_in_a_log_are_silent(monkeypatch, terminal, show):
    monkeypatch.setattr(sys, "stderr", stream := Stream(terminal))
    list(progress.track(range(3), "folds", show=show))
    assert stream.getvalue() == ""


def test_a_failure_ends_the_reports():
    with pytest.raises(ZeroDivisionError), progress.stage("training"):
        _ = 1 / 0
    assert not any("report" in thread.name for thread in threading.enumerate())


def test_a_worker_thread_does_not_draw_over_its_parent(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Stream(terminal=True))
    with progress.stage("folds"):
        worker = threading.Thread(target=lambda: list(progress.track("ab", "search")))
        worker.start()
        worker.join()
    assert "folds" in terminal.getvalue()
    assert "search" not in terminal.getvalue()


def test_a_bar_follows_a_new_name_and_total(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Stream(terminal=True))
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_REDRAWS", 0.01)
    with progress.stage("pilot") as current:
        current.name, current.total = "fine", 4
        current.update()
        assert terminal.wait_for("fine:  25%")


def test_a_certificate_foresees_its_folds_from_the_first_fit(monkeypatch):
    """Each fit takes a second for every 10,000 of its rows squared, and the forecast finds that."""
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    forecasts = []

    class Timed(DummyClassifier):
        def fit(self, X, y):
            forecasts.append((clock.now, progress._time_left(progress._shown)))
            clock.now += len(y) ** 2 / 10_000
            return super().fit(X, y)

    X = np.random.default_rng(0).normal(size=(200, 2))
    with progress.stage("certifying"):
        sb.certify(Timed(), X, X[:, 0] > 0, progress=True)
    (_, at_first), (then, at_second) = forecasts[:2]
    assert at_first == ""
    assert int(at_second.split()[1]) == pytest.approx(clock.now - then, rel=0.03)


def test_the_measures_of_many_classes_count_their_progress(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Stream(terminal=True))
    X = np.random.default_rng(0).normal(size=(70, 2))
    sb.certify(DummyClassifier(), X, np.arange(70) % 7, progress=True)
    assert re.search(r"class by class: .* 0/7", terminal.getvalue())
