"""The calibration curve: by tenths of the rows, and smooth with a pointwise band.

The smooth curve is a logistic regression of the outcome on a restricted cubic spline of the
predicted log odds.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from svmbounds._core.arrays import Floats
from svmbounds.certification import tuning
from svmbounds.certification.intervals.evaluation import Evaluation
from svmbounds.certification.measures.answers import Mask
from svmbounds.certification.measures.risks import log_odds
from svmbounds.certification.results.curves import Band, CalibrationCurve, RiskHistogram

from .pooled import Pooled, pooled_risks, stored

_TENTHS = np.arange(1, 10) / 10
_POINTS = 50
_HISTOGRAM_BINS = 40
_ROUND_RISKS = np.array([0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0])
# The quantiles of the knots, by the least number of independent rows on the smaller side. Many
# rows give a narrow band, which a stiff curve would miss, above all in the tails.
_KNOTS = {
    1000: (0.002, 0.02, 0.07, 0.2, 0.4, 0.6, 0.8, 0.93, 0.98, 0.998),
    200: (0.01, 0.07, 0.3, 0.7, 0.93, 0.99),
    50: (0.05, 0.35, 0.65, 0.95),
    5: (0.1, 0.5, 0.9),
}
# Beyond these quantiles of the risks, the curve would rest on the spline and not on rows.
_DRAWN = (0.025, 0.975)
# With fewer different risks, as from a vote of neighbours, the tenths show all that there is.
_FEWEST_RISKS = 10
_NEWTON_STEPS = 100


def calibration_curve(evaluation: Evaluation, delta: float) -> CalibrationCurve | None:
    risks = pooled_risks(evaluation.answers)
    if risks is None:
        return None
    curve = replace(_by_tenths(risks), histogram=_histogram(risks))
    dependence = tuning.OF_SLOPES.most if evaluation.folds else 1.0
    try:
        smooth, band = _smooth(risks, delta / evaluation.tried, dependence)
    except np.linalg.LinAlgError:
        return curve
    return replace(curve, smooth=smooth, band=band)


def _by_tenths(risks: Pooled) -> CalibrationCurve:
    edges = np.quantile(risks.values, _TENTHS)
    bins = np.unique(np.searchsorted(edges, risks.values), return_inverse=True)[1]
    totals = np.bincount(bins, risks.weights)
    predicted = np.bincount(bins, risks.weights * risks.values) / totals
    observed = np.bincount(bins, risks.weights * risks.is_positive) / totals
    return CalibrationCurve(stored(predicted), stored(observed))


def _histogram(risks: Pooled) -> RiskHistogram:
    # One stray high risk would squeeze those of a rare class into a corner.
    sides = (risks.values[side] for side in (risks.is_positive, ~risks.is_positive) if side.any())
    highest = max(np.quantile(side, _DRAWN[1], method="inverted_cdf") for side in sides)
    top = _ROUND_RISKS[np.searchsorted(_ROUND_RISKS, min(highest, 1))]
    values = risks.values.clip(0, top)
    edges = np.linspace(0, top, _HISTOGRAM_BINS + 1)
    positive = np.histogram(values, edges, weights=risks.counts * risks.is_positive)[0]
    negative = np.histogram(values, edges, weights=risks.counts * ~risks.is_positive)[0]
    return RiskHistogram(stored(edges), stored(positive, 2), stored(negative, 2))


def _smooth(
    risks: Pooled, delta: float, dependence: float
) -> tuple[tuple[float, ...], Band | None]:
    """Give the smooth curve and its band. `dependence` is the folds' factor on the variance."""
    units = _units_on_the_smaller_side(risks, np.ones(len(risks.values), bool))
    distinct = np.unique(risks.values)
    if units < min(_KNOTS) or len(distinct) < _FEWEST_RISKS:
        return (), None
    # A forest's risk of 0 has no log odds, and a tiny one in its place would dominate the fit.
    inner = distinct[(distinct > 0) & (distinct < 1)]
    risks = risks._replace(values=risks.values.clip(inner[0] / 2, (1 + inner[-1]) / 2))
    sides = risks.is_positive.astype(np.intp)
    side_weights = np.bincount(sides, risks.weights)
    # Both sides count equally in the quantiles, or a rare class would lie beyond the last knot.
    balanced = risks.weights / side_weights[sides]
    lowest, highest = np.quantile(risks.values, _DRAWN, weights=balanced, method="inverted_cdf")
    if np.isclose(log_odds(lowest), log_odds(highest)):
        return (), None
    first_positive = risks.values[risks.is_positive].min()
    last_negative = risks.values[~risks.is_positive].max()
    overlap = (risks.values >= first_positive) & (risks.values <= last_negative)
    knots = _knots(risks, overlap, balanced)

    # The rows are fitted in their own mix. A stated prevalence then only shifts the log odds.
    row_weights = side_weights / np.bincount(sides, risks.counts)
    shift = np.log(row_weights[1] / row_weights[0])
    counts = risks.weights / row_weights[sides]
    terms = _spline(log_odds(risks.values), knots)
    coefficients, covariance = _firth_regression(terms, risks.is_positive, counts)

    residuals = counts * (sides - special.expit(terms @ coefficients))
    by_unit = np.array([np.bincount(risks.units, term * residuals) for term in terms.T])
    sandwich = covariance @ by_unit @ by_unit.T @ covariance * units / (units - 1)

    grid = np.linspace(lowest, highest, _POINTS)
    at_grid = _spline(log_odds(grid), knots)
    # The sandwich allows for groups and weights, but on few rows it is too small.
    variances = [((at_grid @ matrix) * at_grid).sum(axis=1) for matrix in (covariance, sandwich)]
    radius = -special.stdtrit(units - 1, delta / 2) * np.sqrt(dependence * np.maximum(*variances))
    centre = at_grid @ coefficients + shift
    low, high = special.expit([centre - radius, centre + radius])
    # Where every row is on one side, nothing shows that the other side occurs at all.
    low[grid < first_positive] = 0
    high[grid > last_negative] = 1
    return stored(special.expit(centre)), Band(stored(grid), stored(low), stored(high))


def _units_on_the_smaller_side(risks: Pooled, among: Mask) -> int:
    sides = among & risks.is_positive, among & ~risks.is_positive
    return min(int(np.count_nonzero(np.bincount(risks.units[side]))) for side in sides)


def _knots(risks: Pooled, overlap: Mask, weights: Floats) -> Floats:
    """Let the curve bend only where the two sides overlap, since only there can a bend be seen."""
    units = _units_on_the_smaller_side(risks, overlap)
    quantiles = next((each for least, each in _KNOTS.items() if units >= least), None)
    if quantiles is None:
        return np.array([])
    places = np.quantile(
        risks.values[overlap], quantiles, weights=weights[overlap], method="inverted_cdf"
    )
    return np.asarray(np.unique(log_odds(places).round(6)))


def _spline(x: Floats, knots: Floats) -> Floats:
    """Give the terms of a cubic spline that is straight beyond its outer knots."""
    terms = [np.ones_like(x), x]

    def cubic_from(knot: float) -> Floats:
        return (_cube_beyond(x, knot) - _cube_beyond(x, knots[-1])) / float(knots[-1] - knot)

    for knot in knots[:-2]:
        terms.append((cubic_from(knot) - cubic_from(knots[-2])) / (knots[-1] - knots[0]))
    return np.column_stack(terms)


def _cube_beyond(x: Floats, knot: float) -> Floats:
    beyond = np.maximum(x - knot, 0)
    return np.asarray(beyond * beyond * beyond)  # A power takes many times as long.


def _firth_regression(terms: Floats, outcomes: Mask, counts: Floats) -> tuple[Floats, Floats]:
    """Give a logistic regression's coefficients and their covariance.

    Firth's penalty keeps them finite where the risks separate the two sides.
    """
    terms = np.asfortranarray(terms)  # The rows are many, and the columns few.
    coefficients = np.zeros(terms.shape[1])
    for _ in range(_NEWTON_STEPS):
        fitted = special.expit(terms @ coefficients)
        variances = fitted * (1 - fitted)
        covariance = np.linalg.inv((terms.T * counts * variances) @ terms)
        leverages = counts * variances * np.einsum("ij,ij->i", terms @ covariance, terms)
        gradient = terms.T @ (counts * (outcomes - fitted) + leverages * (0.5 - fitted))
        # The penalty acts like further rows. Counting them keeps a step from overshooting.
        step = np.linalg.solve((terms.T * (counts + leverages) * variances) @ terms, gradient)
        coefficients = coefficients + step
        if abs(step @ gradient) < 1e-8:
            return coefficients, covariance
    raise np.linalg.LinAlgError("The regression did not converge.")
