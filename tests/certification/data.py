import numpy as np


def blobs(rows=120, features=3, distance=3.0, classes=2, seed=0):
    """Unit Gaussians, each `distance` from the others."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) % classes)
    return rng.normal(size=(rows, features)) + distance / np.sqrt(2) * np.eye(features)[y], y
