"""Products with chosen rows of a matrix, without copying those rows out."""

from .arrays import Floats, Indices
from .jit import compiled
from .lanes import filled, load, total, width_of


@compiled
def combine_rows(out: Floats, features: Floats, rows: Indices, coefficients: Floats) -> None:
    """out += coefficients @ features[rows]"""
    for position in range(len(rows)):
        row, coefficient = rows[position], coefficients[position]
        for feature in range(len(out)):
            out[feature] += coefficient * features[row, feature]


@compiled
def project_rows(out: Floats, features: Floats, rows: Indices, weights: Floats) -> None:
    """out = features[rows] @ weights"""
    whole = len(weights) - len(weights) % width_of(weights)
    for position in range(len(rows)):
        row, sums = rows[position], filled(weights, 0.0)
        for at in range(0, whole, width_of(weights)):
            sums += load(features, (row, at)) * load(weights, at)
        product = total(sums)
        for feature in range(whole, len(weights)):
            product += features[row, feature] * weights[feature]
        out[position] = product
