"""Steinwart's protocol: search five training sets, take the medians, test on a hundred splits."""

import time
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from svmbounds.experiments.blocks import Block
from svmbounds.experiments.runner import StudyRunner
from svmbounds.experiments.steinwart.datasets import Pool
from svmbounds.experiments.steinwart.published import PAPER_SEARCHES, PUBLISHED
from svmbounds.experiments.steinwart.tables import settings_table
from svmbounds.svm.errors import FitRefusedError
from svmbounds.svm.estimators import NuSVC
from svmbounds.svm.search.estimator import GridEdgeWarning, NuSearchCV
from svmbounds.svm.search.winner import fit_status

SEARCHES = (*PAPER_SEARCHES, "auto")
TRAINING_SETS = 5
SPLITS = 100

_SPLITS_PER_BLOCK = 25


def search_study(
    runner: StudyRunner, pools: Sequence[Pool], training_sets: int = TRAINING_SETS
) -> pd.DataFrame:
    """Run every search on the first training sets: a row for each set, split and search.

    `test_error` is that of the search's own winner on its own split, in percent.
    """
    blocks = [
        Block(f"{pool.name}/{split}", {"pool": pool, "seed": runner.seed, "split": split})
        for pool in pools
        for split in range(training_sets)
    ]
    return runner.run("searches", _run_searches, blocks)


def error_study(
    runner: StudyRunner, pools: Sequence[Pool], searches: pd.DataFrame, splits: int = SPLITS
) -> pd.DataFrame:
    """Test the median winners, and the paper's own settings, on many splits.

    There is a row for each set, split, search and source of the `settings`: "measured" or
    "published". `test_error` is in percent, and NaN where `status` says that the fit failed.
    """
    medians = settings_table(searches)
    blocks = []
    for pool in pools:
        settings = [("measured", name, *medians.loc[(pool.name, name)]) for name in SEARCHES]
        if pool.in_paper:
            paper = PUBLISHED[pool.name]
            columns = zip(PAPER_SEARCHES, paper.nu, paper.gamma, strict=True)
            settings += [("published", *column) for column in columns]
        for start in range(0, splits, _SPLITS_PER_BLOCK):
            numbers = range(start, min(start + _SPLITS_PER_BLOCK, splits))
            arguments = {"pool": pool, "seed": runner.seed, "splits": numbers, "settings": settings}
            blocks.append(Block(f"{pool.name}/{start}", arguments))
    return runner.run("test errors", _test_settings, blocks)


def _run_searches(rng: np.random.Generator, pool: Pool, seed: int, split: int) -> pd.DataFrame:
    _load_trainer()
    train, test = pool.split(seed, split)
    risk = PUBLISHED[pool.name].bayes_risk if pool.in_paper else None
    rows = []
    for name in SEARCHES:
        row = {
            "set": pool.name,
            "in_paper": pool.in_paper,
            "training_rows": len(train),
            "split": split,
            "search": name,
            **_run_search(_make_search(name, risk), pool, train, test),
        }
        if risk is None:
            # With no published error to stand in for the Bayes risk, the full search supplies one.
            risk = float(np.fmin(row["cv_error"] / 100, 0.5))
        rows.append(row)
    return pd.DataFrame(rows)


def _make_search(name: str, risk: float | None) -> NuSearchCV:
    if name == "cv":
        return NuSearchCV()
    return NuSearchCV(bayes_risk="auto") if name == "auto" else NuSearchCV(name, risk)


def _run_search(search: NuSearchCV, pool: Pool, train: Any, test: Any) -> dict[str, Any]:
    started = time.process_time()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", GridEdgeWarning)
            search.fit(pool.X[train], pool.y[train])
    except FitRefusedError:
        missing = dict.fromkeys(["nu", "gamma", "cv_error", "test_error"], np.nan)
        return {"cpu_seconds": time.process_time() - started, **missing}
    except ValueError as error:
        raise ValueError(f"{pool.name}: {error}") from error
    seconds = time.process_time() - started
    status = search.cv_results_["status"]
    return {
        "cpu_seconds": seconds,
        "nu": search.best_params_["nu"],
        "gamma": search.best_params_["gamma"],
        "cv_error": 100 * (1 - search.best_score_),
        "test_error": 100 * (1 - search.score(pool.X[test], pool.y[test])),
        "bayes_risk": search.bayes_risk_,
        "cells": len(status),
        **{
            kind: int(np.count_nonzero(status == kind))
            for kind in ("infeasible", "collapsed", "unconverged")
        },
    }


@cache
def _load_trainer() -> None:
    """Keep the time that compiling or loading the trainer takes out of the searches' times."""
    # Enough rows for the winner's fit to use working sets, which small folds seldom reach.
    X = np.random.default_rng(0).normal(size=(2000, 2))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", GridEdgeWarning)
        NuSearchCV(cv=2, max_rows=40).fit(X, X[:, 0] > 0).predict(X)


def _test_settings(
    rng: np.random.Generator,
    pool: Pool,
    seed: int,
    splits: range,
    settings: Sequence[tuple[str, str, float, float]],
) -> pd.DataFrame:
    return pd.DataFrame(
        {"set": pool.name, "settings": source, "search": search, "split": split}
        | _test_once(pool, *pool.split(seed, split), nu, gamma)
        for split in splits
        for source, search, nu, gamma in settings
    )


def _test_once(pool: Pool, train: Any, test: Any, nu: float, gamma: float) -> dict[str, Any]:
    """Fit and test. A nu that this split cannot take is lowered to its limit, and marked."""
    if np.isnan(nu):
        return {"status": "no winner", "test_error": np.nan}
    counts = np.unique(pool.y[train], return_counts=True)[1]
    limit = 2 * counts.min() / (counts.min() + counts.max())
    model = NuSVC(nu=min(nu, limit), gamma=gamma)
    status = fit_status(model, pool.X[train], pool.y[train])
    if status != "converged":
        return {"status": status, "test_error": np.nan}
    return {
        "status": "lowered" if nu > limit else "converged",
        "test_error": 100 * (1 - model.score(pool.X[test], pool.y[test])),
    }
