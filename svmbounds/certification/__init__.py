"""From a fitted model to the evidence about it, and from that to a certificate."""

from .assessment import Assessment
from .certificate import Certificate
from .certifier import certify
from .comparison import compare
from .estimate import cv_interval
from .evidence import Evidence
from .measure_results import Comparison, Measure, Measures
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
    "certify",
    "compare",
    "cv_interval",
]
