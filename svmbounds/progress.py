"""Progress on standard error: a bar on a terminal, an occasional plain line in a log."""

import contextlib
import math
import sys
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Sized
from typing import Any, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")

SECONDS_BETWEEN_LINES = 8.0
SECONDS_BETWEEN_REDRAWS = 1.0

_MOST_SECONDS_NAMED = 120
_WITHOUT_TOTAL = "{desc} [{elapsed}{postfix}]"


class Stage:
    """One step of a long job. Call `update` as work is done. `name` and `total` may change."""

    def __init__(self, name: str, total: int | None, unit: str, *, with_bar: bool) -> None:
        self.name, self.total, self.unit, self.done = name, total, unit, 0
        self.thread = threading.current_thread()
        self.started = time.monotonic()
        self._seconds_at_update = 0.0
        self.foreseen: float | None = None  # its own seconds
        self.to_come: dict[str, float] = {}  # those of the stages that have yet to start within it
        self.bar = tqdm(unit=unit, leave=False, disable=not with_bar, **self._appearance())

    def update(self, count: int = 1) -> None:
        self._seconds_at_update = self.seconds
        self.done += count
        vars(self.bar).update(self._appearance())
        self.bar.update(count)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    @property
    def seconds_left(self) -> float | None:
        """Judge by the pace so far, or else by what was foreseen."""
        whole = self.foreseen
        if self.total and self.done:
            whole = self._seconds_at_update * self.total / self.done
        if whole is None or whole <= self.seconds:
            return None
        return whole - self.seconds

    def redraw(self, remark: str) -> None:
        vars(self.bar).update(self._appearance(), postfix=remark)
        self.bar.refresh()

    def _appearance(self) -> dict[str, Any]:
        layout = None if self.total else _WITHOUT_TOTAL
        return {"desc": self.name, "total": self.total, "bar_format": layout}

    def __str__(self) -> str:
        if self.total:
            return f"{self.name}, {self.done:,} of {self.total:,} {self.unit}s"
        return f"{self.name}, {self.unit} {self.done:,}" if self.done else self.name


# The stages being shown, outermost first.
_shown: list[Stage] = []


@contextlib.contextmanager
def stage(
    name: str, total: int | None = None, *, unit: str = "fit", show: bool = True
) -> Iterator[Stage]:
    """Show that `name` is running, also while it is inside one long call. Stages may nest.

    >>> with stage("search", total=40, show=False) as search:
    ...     search.update(3)
    >>> print(search)
    search, 3 of 40 fits
    """
    # Parallel fits would each report their own stages over one another.
    show = show and all(outer.thread is threading.current_thread() for outer in _shown.copy())
    with_bar = show and sys.stderr.isatty()
    current = Stage(name, total, unit, with_bar=with_bar)
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(current.bar.close)
        if show:
            if _shown:
                current.foreseen = _shown[0].to_come.pop(name, None)
            else:
                cleanup.enter_context(_clock(with_bar))
            _shown.append(current)
            cleanup.callback(_shown.remove, current)
        yield current


def track(
    items: Iterable[Item],
    name: str,
    total: int | None = None,
    *,
    unit: str = "fit",
    show: bool = True,
) -> Generator[Item, None, None]:
    """Yield `items` as a `stage` that counts them."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    with stage(name, total, unit=unit, show=show) as current:
        for item in items:
            yield item
            current.update()


def foresee(name: str, seconds: float) -> None:
    """Say that a later stage will take about so long, which counts in the time that is left."""
    for outermost in _shown[:1]:
        outermost.to_come[name] = seconds


def _time_left(stages: list[Stage]) -> str:
    """The outermost stage that can tell covers those inside it. If none can, say nothing."""
    estimates = [left for one in stages if (left := one.seconds_left) is not None]
    if not estimates:
        return ""
    seconds = estimates[0] + sum(stages[0].to_come.copy().values())
    if seconds < _MOST_SECONDS_NAMED:
        return f"about {math.ceil(seconds)} s left"
    return f"about {seconds / 60:.0f} min left"


def interject(message: str) -> None:
    """Print a line of its own, even while a bar is showing."""
    # The work goes on when nobody reads about it any more.
    with contextlib.suppress(BrokenPipeError):
        tqdm.write(message, file=sys.stderr)


@contextlib.contextmanager
def _clock(with_bars: bool) -> Iterator[None]:
    """Report from a second thread, since the first may be inside a fit for minutes."""
    started, finished = time.monotonic(), threading.Event()

    def report() -> None:
        while not finished.wait(SECONDS_BETWEEN_REDRAWS if with_bars else SECONDS_BETWEEN_LINES):
            stages = _shown.copy()
            left = _time_left(stages)
            if with_bars:
                for one in stages:
                    one.redraw(left if one is stages[0] else "")
            elif stages:
                line = f"[{time.monotonic() - started:.0f} s] {': '.join(map(str, stages))}"
                interject(f"{line}; {left}" if left else line)

    thread = threading.Thread(target=report, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
