"""Tell one fitted model from another, also after it was pickled, or saved and loaded."""

import hashlib
from typing import Any

import numpy as np
from scipy import sparse

from .introspection import fitted_parts


def fingerprint(model: Any) -> str:
    """Digest the labels, the threshold and the fitted real numbers of each part of a model."""
    digest = hashlib.sha256(repr(np.asarray(getattr(model, "classes_", ())).tolist()).encode())
    for part in fitted_parts(model):
        for name, value in sorted(vars(part).items()):
            if name == "threshold":  # A setting that changes predictions without a new fit.
                digest.update(str(value).encode())
            elif name.endswith("_") and not name.startswith("_"):
                digest.update(_real_numbers(value))
    return digest.hexdigest()[:32]


def _real_numbers(value: Any) -> bytes:
    if sparse.issparse(value):
        value = np.sort(value.tocsr().data)
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return value.astype("<f8", copy=False).tobytes()
    return repr(float(value)).encode() if isinstance(value, float | np.floating) else b""
