import numpy as np
import pandas as pd
from click.testing import CliRunner

from svmbounds.cli.main import main
from tests.certification.data import blobs


def audit(out, *options):
    return CliRunner().invoke(main, ["audit", "--out", str(out), "--jobs", "1", *options])


def test_a_folder_of_tables_is_audited_and_recorded(tmp_path):
    pools, out = tmp_path / "pools", tmp_path / "out"
    pools.mkdir()
    np.savetxt(pools / "$mine^$.csv", np.column_stack(blobs()), delimiter=",")
    result = audit(out, "--data", str(pools), "--scenario", "pool-*", "--quick", "--keep-trials")
    assert result.exit_code == 0, result.output
    assert "pool-$mine^$" in result.stdout
    assert {path.name for path in out.iterdir()} == {"audit.csv", "audit.png", "audit-trials.csv"}
    table = pd.read_csv(out / "audit.csv")
    assert set(table["delta"]) == {0.1, 0.05}
    assert {"cross-validation", "holdout", "standard-errors", "corrected-t"} < set(table["method"])


def test_an_unknown_scenario_lists_the_known_ones_and_writes_nothing(tmp_path):
    result = audit(tmp_path / "out", "--scenario", "nope")
    assert result.exit_code == 1
    assert "paper-30" in result.stderr
    assert not (tmp_path / "out").exists()
