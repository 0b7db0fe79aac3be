"""What a reader should know before trusting a certificate's numbers."""

from typing import Any

from .conditions import Fit, describe_gap
from .cross_validation import Estimate
from .sample import Sample
from .solution import LARGEST_KKT_GAP


def repeated_rows(sample: Sample) -> list[str]:
    """Warn of rows that repeat others, apart from copies that are kept in one group."""
    fingerprints = sample.fingerprints()
    placed = set(zip(fingerprints, sample.units.tolist(), strict=True))
    repeats = len(placed) - len(set(fingerprints))
    if not repeats:
        return []
    return [
        f"{repeats} of {len(sample)} rows repeat an earlier row. That is harmless if separate "
        "cases happen to agree. If they are copies, every interval here is too hopeful: remove "
        "them, or name their groups."
    ]


def no_better_than_guessing(estimate: Estimate, label: Any, baseline: float) -> list[str]:
    if estimate.error is None or estimate.high < baseline:
        return []
    verdict = "is no better" if estimate.error >= baseline - 1e-12 else "is not shown to be better"
    return [f"The model {verdict} than always answering {label!r}, the larger class."]


def doubtful_fit(fit: Fit) -> list[str]:
    if lacks_its_weights(fit):
        return [
            "The model was trained with sample weights, but the refits had none. Pass the same "
            "sample_weight to certify."
        ]
    if not fit.solution.converged:
        return ["Training stopped at max_iter, before it converged. Raise max_iter."]
    if fit.solution.kkt_gap > LARGEST_KKT_GAP:
        return [
            f"The model is not the optimum for these rows: {describe_gap(fit)}. Its tol may be "
            "too loose or its margin may have vanished; or it was trained on other rows, or with "
            "a sample_weight that certify was not given."
        ]
    return []


def lacks_its_weights(fit: Fit) -> bool:
    return fit.sample.weights is None and bool(getattr(fit.svm, "sample_weighted_", False))
