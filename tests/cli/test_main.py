import subprocess
import sys

from click.testing import CliRunner

from svmbounds.cli.main import COMMANDS, main


def test_help_lists_every_command_without_loading_the_heavy_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "svmbounds", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(f"\n  {name} " in result.stdout for name in COMMANDS)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numba", "sklearn", "pandas", "matplotlib"}


def test_a_warning_is_one_line_on_standard_error():
    result = CliRunner().invoke(
        main, "interval --samples 100 --errors 1 --support-vectors 3 --delta 0.95"
    )
    (line,) = result.stderr.splitlines()
    assert (result.exit_code, line.startswith("Warning: ")) == (0, True)
