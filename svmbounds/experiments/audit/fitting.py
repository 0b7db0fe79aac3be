"""Draw one sample of a scenario, and gather the evidence about a model trained on it."""

import numpy as np
from sklearn.base import clone

from svmbounds.certification.checks.dependence import sign_in_the_folds
from svmbounds.certification.checks.subjects import evident_subjects, possible_subjects
from svmbounds.certification.checks.telling_ids import telling_id
from svmbounds.certification.evidence import Evidence, gather_evidence, gather_folds
from svmbounds.certification.models.one_class import is_one_class
from svmbounds.certification.resampling.workers import Workers
from svmbounds.certification.sample import Sample
from svmbounds.certification.study import Study
from svmbounds.svm.errors import FitRefusedError

from .scenario import Scenario

UNLABELLED_ROWS = 1000


def examine_a_sample(
    rng: np.random.Generator, scenario: Scenario, population: Sample, with_bounds: bool
) -> Evidence | None:
    """Give None if the sample lacks a class or the model refuses it."""
    sample = scenario.draw(rng, population, scenario.rows)
    if len(sample.classes) < len(population.classes):
        return None
    prevalence = unlabelled = None
    if scenario.states_prevalence:
        shares = np.bincount(population.codes) / len(population)
        prevalence = dict(zip(population.classes, shares, strict=True))
    if with_bounds and scenario.unlabelled:
        drawn = scenario.draw(rng, population, UNLABELLED_ROWS)
        # Each draw numbers its groups from 0, but these are not the training rows' groups.
        groups = None if drawn.groups is None else drawn.units + len(sample)
        unlabelled = drawn.X, groups
    study = Study.checked(
        [scenario.model],
        sample,
        prevalence=prevalence,
        unlabelled=unlabelled,
        settings_tried=1,
        nested=scenario.nested,
        one_class=is_one_class(scenario.model),
        independent=True,  # Rows are drawn with replacement, so they repeat by chance.
    )
    # As for a user: the default seed every time, which is mixed with the data.
    seeded = sample.random_generator(None)
    model = study.pointed(scenario.model)
    try:
        if with_bounds:
            return gather_evidence(model, study, seeded)
        return gather_folds(clone(model), study, seeded)
    except FitRefusedError:
        return None


def raises_a_doubt(evidence: Evidence) -> bool:
    """Whether `certify` would find a sign of dependence, other than copies, in the sample."""
    sample = evidence.sample
    if evident_subjects(possible_subjects(sample, {}), sample) or telling_id(sample):
        return True
    if evidence.folds is None:
        return False
    sign = sign_in_the_folds(evidence.model, evidence.folds, {}, Workers(), in_order=True)
    return sign is not None
