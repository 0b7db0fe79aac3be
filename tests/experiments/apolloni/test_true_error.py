import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.spatial import ConvexHull, HalfspaceIntersection
from scipy.stats import kstest

from svmbounds.experiments.apolloni import true_error
from svmbounds.experiments.apolloni.surfaces import Surfaces
from svmbounds.experiments.apolloni.true_error import FIRST_ROWS, counted_error, exact_error


def flat(axis, level=0.0):
    return Surfaces(np.array([axis], dtype=float), np.zeros(1), np.array([level]))


def volume_in_cube(*halfspaces):
    """Return, by Qhull, the volume of the cube where every `[*w, b]` has w.x + b <= 0."""
    n = len(halfspaces[0]) - 1
    faces = np.block([[-np.eye(n), np.zeros((n, 1))], [np.eye(n), -np.ones((n, 1))]])
    walls = np.vstack([*halfspaces, faces])
    norms = np.linalg.norm(walls[:, :-1], axis=1)
    ball = linprog(-np.eye(n + 1)[n], np.c_[walls[:, :-1], norms], -walls[:, -1])
    if not ball.success or ball.x[n] < 1e-9:
        return 0.0
    return ConvexHull(HalfspaceIntersection(walls, ball.x[:n]).intersections).volume


def disagreement(surfaces, weights, bias):
    pairs = zip(np.column_stack(surfaces.hyperplanes()), np.c_[weights, bias], strict=True)
    return np.array([volume_in_cube(a, -b) + volume_in_cube(-a, b) for a, b in pairs])


@pytest.mark.parametrize("spread", [0.01, 3])
def test_exact_error_agrees_with_polygon_areas(spread):
    rng = np.random.default_rng(0)
    surfaces = Surfaces.draw(rng, 40, 2)
    weights, bias = (x + spread * rng.standard_normal(x.shape) for x in surfaces.hyperplanes())
    np.testing.assert_allclose(
        exact_error(surfaces, 50 * weights, 50 * bias),
        disagreement(surfaces, weights, bias),
        atol=1e-10,
    )


@pytest.mark.parametrize(
    ("axis", "weights", "bias", "error"),
    [
        ([1, 0], [1, 0], -0.5, 0),
        ([1, 0], [-1, -0.0], 0.5, 1),
        ([1, 0], [1, 0], -0.6, 0.1),
        ([0, 1], [0, 2], -0.6, 0.2),
        ([1, 0], [0, 1], -0.5, 0.5),
        ([1, 0], [1, -1], 0, 0.25),
        ([0, 1], [1, 1], 5, 0.5),
    ],
)
def test_exact_error_of_upright_parallel_and_distant_lines(axis, weights, bias, error):
    found = exact_error(flat(axis), np.array([weights], dtype=float), np.array([bias]))
    assert found == pytest.approx([error])


def test_exact_error_refuses_a_paraboloid():
    curved = Surfaces.draw(np.random.default_rng(0), 1, 2, curved=True)
    with pytest.raises(ValueError, match="curved"):
        exact_error(curved, np.ones((1, 2)), np.zeros(1))


def test_counted_error_agrees_with_volumes():
    rng = np.random.default_rng(1)
    surfaces = Surfaces.draw(rng, 30, 4)
    weights, bias = (x + 0.1 * rng.standard_normal(x.shape) for x in surfaces.hyperplanes())
    truth = disagreement(surfaces, weights, bias)
    counted = counted_error(rng, surfaces, weights, bias, bounds=[1.0])
    assert (counted.rows == FIRST_ROWS).all()
    assert (abs(counted.error - truth) <= 4 * np.sqrt(truth * (1 - truth) / FIRST_ROWS)).all()


def test_counted_error_against_a_parabola_is_its_integral():
    # y - 1/2 = 0.9 (x - 1/2)² lies above y = 1/2 by an area of 0.9 / 12.
    parabola = Surfaces(np.array([[0.0, 1.0]]), np.array([0.9]), np.zeros(1))
    line = np.array([[0.0, 1.0]]), np.array([-0.5])
    counted = counted_error(np.random.default_rng(2), parabola, *line, bounds=[0.077])
    assert counted.error == pytest.approx([0.075], abs=0.002)


def test_more_rows_are_drawn_only_for_a_count_near_a_bound(monkeypatch):
    monkeypatch.setattr(true_error, "MOST_ROWS", 64 * FIRST_ROWS)
    surfaces = flat([1, 0, 0])[np.zeros(4, dtype=int)]
    weights, bias = surfaces.axis, np.full(4, -0.6)  # Each errs on exactly 0.1 of the cube.
    low, high = [0.01, 0.098, 0.01, 0.01], [0.3, 0.3, 0.102, 0.1]
    counted = counted_error(np.random.default_rng(3), surfaces, weights, bias, [low, high])
    assert counted.rows[0] == FIRST_ROWS
    assert (counted.rows[1:] > FIRST_ROWS).all()
    assert low[1] < counted.error[1]
    assert counted.error[2] < high[2]
    assert counted.undecided.tolist() == [False, False, False, True]


@pytest.mark.parametrize("curved", [False, True])
def test_surfaces_sweep_every_balance_between_the_classes(curved):
    rng = np.random.default_rng(4)
    surfaces = Surfaces.draw(rng, 400, 5, curved=curved)
    shares = (surfaces.heights(rng.random((2000, 5))) > 0).mean(axis=1)
    assert kstest(shares, "uniform").pvalue > 0.01


def test_training_rows_and_fresh_rows_are_labelled_alike():
    rng = np.random.default_rng(5)
    surfaces, X = Surfaces.draw(rng, 3, 4, curved=True), rng.random((10, 4))
    np.testing.assert_allclose(surfaces.heights(np.stack([X] * 3)), surfaces.heights(X))
