import numpy as np

from svmbounds.figures.search import draw_search
from svmbounds.figures.search_grids import format_grids

RESULTS = {
    "params": [
        {"nu": 0.1, "gamma": 1},
        {"nu": 0.5, "gamma": 1},
        {"nu": 0.1, "gamma": 10},
        {"nu": 0.5, "gamma": 10},
        {"nu": 0.5, "gamma": 2},
        {"nu": 0.6, "gamma": 1},
    ],
    "mean_test_score": [np.nan, 0.9, 0.75, 0.8, 0.9, np.nan],
    "rank_test_score": [5, 1, 4, 3, 1, 5],
    "status": ["collapsed", *["converged"] * 4, "infeasible"],
    "stage": ["coarse"] * 4 + ["fine"] * 2,
}


def test_the_text_shows_each_stage_with_the_smoother_of_two_winners():
    lines = [line.split() for line in format_grids(RESULTS).splitlines()]
    assert lines[1:4] == [
        ["nu", "\\", "gamma", "1", "10"],
        ["0.5", "10.0*", "20.0"],
        ["0.1", "×", "25.0"],
    ]
    assert lines[7:9] == [["0.6", "–"], ["0.5", "10.0*", "10.0"]]
    assert "no margin" in " ".join(lines[-1])
    assert "converged" not in lines[-1]


def test_the_picture_holds_the_errors_and_frames_the_winner():
    coarse = draw_search(RESULTS).axes[0]
    np.testing.assert_allclose(coarse.images[0].get_array().filled(-1), [[-1, 25], [10, 20]])
    assert coarse.patches[0].get_center().tolist() == [0, 1]


def test_a_kernel_without_a_width_has_one_column():
    results = {name: values[:2] for name, values in RESULTS.items()}
    results["params"] = [{"nu": 0.1}, {"nu": 0.5}]
    assert "gamma" not in format_grids(results)
    assert draw_search(results).axes[0].images[0].get_array().shape == (2, 1)
