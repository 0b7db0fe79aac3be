"""From a fitted model to the evidence about it, and from that to a certificate."""

from .analyses.comparison import compare
from .analyses.estimate import cv_interval
from .assessment import Assessment
from .certificate import Certificate
from .certifier import certify
from .evidence import Evidence
from .measure_results import Comparison, Measure, Measures, Verdict
from .results import ClassError, ProvedBound, Row

__all__ = [
    "Assessment",
    "Certificate",
    "ClassError",
    "Comparison",
    "Evidence",
    "Measure",
    "Measures",
    "ProvedBound",
    "Row",
    "Verdict",
    "certify",
    "compare",
    "cv_interval",
]
