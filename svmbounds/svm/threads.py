"""Threads round the serial compiled code."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar
from typing import Self, TypeVar

from joblib import effective_n_jobs

Piece = TypeVar("Piece")
Result = TypeVar("Result")

# Both are in multiply-adds.
_WORK_OF_A_KERNEL_VALUE = 50
_LEAST_WORK_FOR_THREADS = 30_000_000


class Company:
    """Some `jobs`, of which as many run at once as there are `threads`."""

    def __init__(self, jobs: int, threads: int) -> None:
        self._unfinished = jobs
        self._threads = threads
        self._lock = threading.Lock()
        self.abandoned = threading.Event()

    @property
    def jobs_at_once(self) -> int:
        return min(self._unfinished, self._threads)

    def finish_one(self) -> None:
        with self._lock:
            self._unfinished -= 1

    def abandon(self) -> None:
        """Make the fits that still run stop at their next step."""
        self.abandoned.set()


_company: ContextVar[Company | None] = ContextVar("company", default=None)
# Once any of these is set, nobody waits for this thread's result.
_stop_signals: ContextVar[tuple[threading.Event, ...]] = ContextVar("stop_signals", default=())


@contextlib.contextmanager
def in_company(company: Company) -> Iterator[None]:
    """Run one of its jobs. A fit in this block takes only its part of the threads it asks for."""
    token = _company.set(company)
    signals_token = _stop_signals.set((*_stop_signals.get(), company.abandoned))
    try:
        yield
    finally:
        _stop_signals.reset(signals_token)
        _company.reset(token)
        company.finish_one()


def thread_count(n_jobs: int | None) -> int:
    """Give the threads that `n_jobs` stands for at present.

    >>> with in_company(Company(jobs=2, threads=2)):
    ...     thread_count(8), thread_count(1)
    (4, 1)
    """
    return _own_part(_asked_for(n_jobs))


def _asked_for(n_jobs: int | None) -> int:
    return 1 if n_jobs is None else int(effective_n_jobs(n_jobs))


def _own_part(threads: int) -> int:
    company = _company.get()
    sharers = 1 if company is None else company.jobs_at_once
    return max(threads // sharers, 1)


def stop_if_abandoned() -> None:
    """Only the main thread hears Ctrl-C, so the others have to ask."""
    for signal in _stop_signals.get():
        if signal.is_set():
            raise CancelledError


class Threads:
    """Threads that last for one `with` block, so that none is alive at a later fork.

    A job that had only one thread takes over those of its company as they become free.
    """

    def __init__(self, n_jobs: int | None = None) -> None:
        self._wanted = _asked_for(n_jobs)
        self._pool: ThreadPoolExecutor | None = None
        self._ended = threading.Event()

    @property
    def count(self) -> int:
        return _own_part(self._wanted)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._ended.set()
            self._pool.shutdown(cancel_futures=True)

    def each(self, work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
        results: list[Result] = []
        for place, piece in enumerate(pieces):
            stop_if_abandoned()
            left = len(pieces) - place
            if left > 1 and self.count > 1:
                return results + self._in_the_pool(work, pieces[place:])
            results.append(work(piece))
        return results

    def _in_the_pool(
        self, work: Callable[[Piece], Result], pieces: Sequence[Piece]
    ) -> list[Result]:
        signals = (*_stop_signals.get(), self._ended)

        def unless_abandoned(piece: Piece) -> Result:
            _stop_signals.set(signals)  # A new thread inherits nothing.
            stop_if_abandoned()
            return work(piece)

        if self._pool is None:
            self._pool = ThreadPoolExecutor(self.count)
        return list(self._pool.map(unless_abandoned, pieces))


SERIAL = Threads()


def repays_threads(shape: tuple[int, ...], classes: int) -> bool:
    """Whether a table is so large that threads would not just wait for each other.

    Most of a small fit is Python's work, which only one thread can do at a time.

    >>> repays_threads((400, 24), classes=2), repays_threads((2000, 24), classes=2)
    (False, True)
    """
    rows, columns = shape[0], shape[-1]
    work = rows**2 * (columns + classes + _WORK_OF_A_KERNEL_VALUE)
    return work >= _LEAST_WORK_FOR_THREADS


def slices(length: int, step: int) -> list[slice]:
    return [slice(start, start + step) for start in range(0, length, step)]
