"""Run several fits at once, within the threads that the user has allowed.

No thread outlives its call. After an error or Ctrl-C no further job starts, and our own fits stop
early. Another library's fit is waited for.
"""

import warnings
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Self, TypeVar

from sklearn import config_context, get_config

from svmbounds.svm.threads import Company, in_company, thread_count

Result = TypeVar("Result")
Other = TypeVar("Other")


@dataclass(frozen=True)
class Workers:
    """How refits run: on `n_jobs` threads, and with a progress bar or without."""

    n_jobs: int | None = None
    progress: bool = False


def in_parallel(
    jobs: Sequence[Callable[[], Result]], n_jobs: int | None
) -> Generator[Result, None, None]:
    """Yield the jobs' results in order.

    >>> list(in_parallel([lambda: "a", lambda: "b"], n_jobs=2))
    ['a', 'b']
    """
    threads = thread_count(n_jobs)
    if threads == 1:
        for job in jobs:
            yield job()
        return
    with _Team(len(jobs), threads) as team:
        started = deque(map(team.start, jobs))
        while started:
            yield started.popleft().result()  # It is not kept, so the caller can free it.


def side_by_side(first: Callable[[], Result], second: Callable[[], Other]) -> tuple[Result, Other]:
    """Give both results. The `first` job runs in this thread, and so can show its progress."""
    # Each thread could restore the other's filters of warnings, and leave them changed.
    with warnings.catch_warnings(), _Team(jobs=2, threads=2) as team:
        started = team.start(second)
        return team.run(first), started.result()


class _Team:
    """Jobs that run at once, and so share the threads that their SVMs ask for."""

    def __init__(self, jobs: int, threads: int) -> None:
        self._company = Company(jobs, threads)
        self._pool = ThreadPoolExecutor(threads)
        self._config = get_config()  # Each thread has its own.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._company.abandon()
        self._pool.shutdown(cancel_futures=True)

    def start(self, job: Callable[[], Result]) -> Future[Result]:
        return self._pool.submit(self.run, job)

    def run(self, job: Callable[[], Result]) -> Result:
        with config_context(**self._config), in_company(self._company):
            return job()
