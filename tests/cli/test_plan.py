import json

from click.testing import CliRunner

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
