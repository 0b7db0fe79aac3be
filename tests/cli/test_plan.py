import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

from svmbounds import rows_needed
from svmbounds.cli.main import main


def plan(options):
    return CliRunner().invoke(main, ["plan", *options.split()])


def test_without_support_vectors_only_the_hold_out_is_planned():
    assert plan("--target 0.01").stdout.splitlines()[1:] == ["  holdout: 299 test rows"]
    assert "needs --support-vectors" in plan("--target 0.01 --method scenario").stderr


def test_each_bound_gets_a_number_or_a_reason():
    result = plan("--target 0.1 --error-rate 0.03 --support-fraction 0.08 --json")
    plans = json.loads(result.stdout)["plans"]
    assert plans["scenario"]["rows"] == rows_needed(0.1, method="scenario", support_fraction=0.08)
    assert plans["algorithmic-inference"]["rows"] is None
    assert "stays above" in plans["algorithmic-inference"]["reason"]


def passes(rows, rate, target):
    errors = np.arange(rows)
    met = stats.beta.ppf(0.95, errors + 1, rows - errors) <= target
    return stats.binom.pmf(errors, rows, rate) @ met


@pytest.mark.parametrize(("target", "rate"), [(0.02, 0.005), (0.2, 0.1)])
def test_a_test_with_power_passes_that_often_from_its_size_on(target, rate):
    found = json.loads(plan(f"--target {target} --error-rate {rate} --power 0.9 --json").stdout)
    rows = found["plans"]["holdout"]["rows"]
    assert found["chance_of_passing"] == pytest.approx(passes(rows, rate, target))
    assert passes(rows - 1, rate, target) < 0.9
    assert min(passes(more, rate, target) for more in range(rows, rows + 150)) >= 0.9


def test_a_plan_without_power_says_how_often_it_passes():
    chance = passes(rows_needed(0.2, error_rate=0.15), 0.15, 0.2)
    assert f"target {chance:.1%} of the time" in plan("--target 0.2 --error-rate 0.15").stdout
