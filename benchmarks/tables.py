"""The generated tables on which whole commands are timed. The label comes last."""

import numpy as np
import pandas as pd


def clusters(rng: np.random.Generator, classes: int) -> pd.DataFrame:
    """Unit Gaussians round centres that are themselves unit Gaussian."""
    labels = rng.permutation(2000) % classes
    return _table(rng.normal(size=(classes, 10))[labels] + rng.normal(size=(2000, 10)), labels)


def two_classes(rng: np.random.Generator, rows: int, features: int, apart: float) -> pd.DataFrame:
    """Two unit Gaussians whose centres are so far apart."""
    labels = rng.integers(2, size=rows)
    return _table(
        rng.normal(size=(rows, features)) + labels[:, None] * apart / features**0.5, labels
    )


def with_towns(rng: np.random.Generator) -> pd.DataFrame:
    table = two_classes(rng, 20_000, 5, apart=2.5)
    table.insert(0, "town", [f"town {number}" for number in rng.permutation(20_000) % 5000])
    return table


def mixed(rng: np.random.Generator) -> pd.DataFrame:
    """400 rows of six numbers and four texts, each of which says a little about the label."""
    table = two_classes(rng, 400, 6, apart=1.5)
    is_second = (table["label"] == "class 1").to_numpy()
    for levels in (2, 3, 5, 8):
        level = rng.integers(levels, size=400) * ~(is_second & (rng.random(400) < 0.3))
        table.insert(0, f"text{levels}", [f"level {each}" for each in level])
    return table


def noisy(rng: np.random.Generator) -> pd.DataFrame:
    """5,000 rows, of which three in ten take the label of another row."""
    table = two_classes(rng, 5000, 6, apart=2.5)
    others = rng.permutation(table["label"].to_numpy())
    return table.assign(label=table["label"].mask(rng.random(5000) < 0.3, others))


def _table(features: np.ndarray, labels: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame(features.round(4)).add_prefix("x")
    return table.assign(label=[f"class {label}" for label in labels])
