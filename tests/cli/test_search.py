import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import make_moons

from svmbounds.cli.main import main
from svmbounds.svm.pipeline import default_pipeline

pytestmark = pytest.mark.filterwarnings("ignore::svmbounds.svm.search.GridEdgeWarning")

X, y = make_moons(120, noise=0.3, random_state=0)


@pytest.fixture
def search(tmp_path):
    path = tmp_path / "moons.csv"
    pd.DataFrame(X, columns=["a", "b"]).assign(kind=y).to_csv(path, index=False)
    return lambda *options: CliRunner().invoke(main, ["search", str(path), *map(str, options)])


def test_it_prints_and_draws_the_winner_that_certify_would_train_with_that_kernel(search, tmp_path):
    result = search("--plot", tmp_path / "grid.png")
    best = default_pipeline(kernel="rbf").fit(X, y)["svm"].best_params_
    assert result.stdout.startswith(f"Best: nu = {best['nu']:g}, gamma = {best['gamma']:g} ")
    assert "* the winner" in result.stdout
    assert (tmp_path / "grid.png").read_bytes().startswith(b"\x89PNG")


def test_json_lists_every_cell(search):
    summary = json.loads(search("--strategy", "cv", "--folds", 3, "--json").stdout)
    errors = [cell["error"] for cell in summary["cells"] if cell["status"] == "converged"]
    assert summary["error"] == pytest.approx(min(errors))
    assert sum(cell["stage"] == "coarse" for cell in summary["cells"]) == 70
    assert {cell["error"] for cell in summary["cells"] if cell["status"] != "converged"} == {None}


def test_a_known_risk_and_a_sample_are_used(search):
    summary = json.loads(
        search("--strategy=0%", "--bayes-risk=0.2", "--max-rows=60", "--json").stdout
    )
    assert (summary["nu"], summary["rows"], summary["search_rows"]) == (0.4, 120, 60)


def test_a_linear_kernel_has_only_nu(search):
    assert "gamma" not in search("--kernel", "linear").stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--strategy", "cv", "--bayes-risk", 0.1], "does not use --bayes-risk"),
        (["--bayes-risk", 12], "not in the range"),
        (["--plot", "grid.bmp"], ".png"),
        (["--nu", 0.01, "--kernel", "linear"], "no margin"),
        (["--jobs", 0], "jobs"),
    ],
)
def test_a_mistake_gets_one_message(search, options, message):
    result = search(*options)
    assert isinstance(result.exception, SystemExit)
    assert (result.stdout, message in result.stderr) == ("", True)


@pytest.mark.parametrize("scoring", ["f1", "average_precision"])
def test_a_scorer_of_one_class_takes_labels_that_are_words(scoring, tmp_path):
    labels = np.array(["no", "yes"])[y]
    pd.DataFrame(X, columns=["a", "b"]).assign(kind=labels).to_csv(tmp_path / "a", index=False)
    arguments = ["search", str(tmp_path / "a"), "-g", "1", "--scoring", scoring, "--json"]
    found = json.loads(CliRunner().invoke(main, arguments).stdout)
    on_numbers = default_pipeline(gamma=1.0, scoring=scoring, random_state=0).fit(X, y)
    assert found["scoring"] == scoring
    assert found["score"] == pytest.approx(on_numbers["svm"].best_score_)


def test_the_automatic_kernel_shows_a_grid_of_log_loss_for_each_recipe(search):
    text = search("--kernel", "auto").stdout
    assert "laplacian, ranks: cross-validated log loss" in text
    assert "rbf: cross-validated log loss" in text
    assert text.count("*") == 2  # the winner, and the key
