"""Threads round the serial compiled code."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Self, TypeVar

from joblib import effective_n_jobs

Piece = TypeVar("Piece")
Result = TypeVar("Result")

# Both are in multiply-adds.
_WORK_OF_A_KERNEL_VALUE = 50
_LEAST_WORK_FOR_THREADS = 30_000_000

_jobs_at_once: ContextVar[Callable[[], int]] = ContextVar("jobs_at_once", default=lambda: 1)


@contextlib.contextmanager
def sharing_threads(jobs_at_once: Callable[[], int]) -> Iterator[None]:
    """Within this block, a fit takes only its part of the threads that it asks for."""
    token = _jobs_at_once.set(jobs_at_once)
    try:
        yield
    finally:
        _jobs_at_once.reset(token)


def thread_count(n_jobs: int | None) -> int:
    """Give the threads that `n_jobs` stands for at present.

    >>> with sharing_threads(lambda: 2):
    ...     thread_count(8), thread_count(1)
    (4, 1)
    """
    if n_jobs is None:
        return 1
    jobs_at_once = _jobs_at_once.get()
    return max(int(effective_n_jobs(n_jobs)) // jobs_at_once(), 1)


class Threads:
    """Threads that last for one `with` block, so that none is alive at a later fork."""

    def __init__(self, n_jobs: int | None = None) -> None:
        self.count = thread_count(n_jobs)
        self._pool = ThreadPoolExecutor(self.count) if self.count > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)

    def each(self, work: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
        if self._pool is None or len(pieces) == 1:
            return [work(piece) for piece in pieces]
        return list(self._pool.map(work, pieces))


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
