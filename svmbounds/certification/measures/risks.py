"""The measures that judge probabilities: the Brier score, and two of calibration."""

import numpy as np
from scipy import special

from svmbounds._core.arrays import Floats
from svmbounds.certification import tuning
from svmbounds.certification.measures.predictions import Predictions

from .answers import Answers, Linearised, UnavailableError

# A risk of exactly 0 or 1 has no log odds.
_LEAST_RISK = 1e-6
_NEWTON_STEPS = 50


def brier_score(answers: Answers) -> Linearised:
    """Half the squared distance to the true class, which for two classes is (risk - outcome)²."""

    def of_rows(predictions: Predictions) -> Floats:
        if (risks := predictions.probabilities) is None:
            return np.full(predictions.codes.shape, np.nan)
        # A class that the model lacks has no column, and so a probability of 0.
        is_true = 1.0 * (answers.truth[:, None] == np.arange(risks.shape[-1]))
        of_truth = np.einsum("...ij,ij->...i", risks, is_true)
        squares = np.einsum("...j,...j->...", risks, risks)
        return np.asarray((squares + 1) / 2 - of_truth).clip(0)

    return Linearised(answers.mean(of_rows(answers.predictions)), of_rows, answers.weights.max())


def observed_share(answers: Answers) -> Linearised:
    """O / (O + E), whose odds are the observed positives O over the expected ones E."""
    observed = float(answers.weights @ answers.is_positive)
    expected = answers.mean(_risks(answers, answers.predictions))
    if not (total := observed + expected):
        raise UnavailableError("No positive row was observed or expected.")

    def of_rows(predictions: Predictions) -> Floats:
        surplus = expected * answers.is_positive - observed * _risks(answers, predictions)
        return np.asarray(observed / total + surplus / total**2)

    assert answers.positive is not None
    step = answers.class_weights[answers.positive] * max(observed, expected) / total**2
    return Linearised(observed / total, of_rows, float(step))


def calibration_slope(answers: Answers) -> Linearised:
    """The slope of a logistic regression of the outcome on the predicted log odds."""

    def design(predictions: Predictions) -> Floats:
        predicted = log_odds(_risks(answers, predictions))
        return np.stack([np.ones_like(predicted), predicted], axis=-1)

    used = answers.answer_weights > 0
    rows = design(answers.predictions)[used]
    weights = answers.answer_weights[used]
    outcomes = np.broadcast_to(answers.is_positive, used.shape)[used]
    positive = rows[outcomes, 1]
    negative = rows[~outcomes, 1]
    if positive.min(initial=np.inf) >= negative.max(initial=-np.inf) or (
        negative.min() >= positive.max()
    ):
        raise UnavailableError("The positive and the negative rows' risks do not overlap.")
    line = np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        fitted = special.expit(rows @ line)
        inverse = np.linalg.pinv((rows.T * weights * fitted * (1 - fitted)) @ rows)
        line += (change := inverse @ (rows.T @ (weights * (outcomes - fitted))))
        if np.abs(change).max() < 1e-9 * (1 + np.abs(line).max()):
            break
    else:
        raise UnavailableError("The risks vary too little, or overlap too little, to fit a slope.")

    def of_rows(predictions: Predictions) -> Floats:
        terms = design(predictions)
        residuals = answers.is_positive - special.expit(terms @ line)
        return np.asarray(line[1] + terms @ inverse[1] * residuals)

    leverage = np.abs(rows @ inverse[1]).max() * answers.weights.max()
    return Linearised(float(line[1]), of_rows, float(tuning.IMAGINED_RESIDUAL * leverage))


def log_odds(risks: Floats) -> Floats:
    return np.asarray(special.logit(np.clip(risks, _LEAST_RISK, 1 - _LEAST_RISK)))


def _risks(answers: Answers, predictions: Predictions) -> Floats:
    if predictions.probabilities is None:
        return np.full(predictions.codes.shape, np.nan)
    return predictions.probabilities[..., answers.positive]
