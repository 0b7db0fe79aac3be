"""An output that cannot be replaced, as when Excel holds it open, is kept under another name."""

import errno
from pathlib import Path

import pandas as pd
import pytest

import svmbounds as sb
from svmbounds.io import NotReplacedWarning, atomic_path
from tests.cli.running import FIXED, patients, run


@pytest.fixture
def lock(tmp_path, monkeypatch):
    """Makes files that refuse to be replaced, as Windows does with an open one."""
    monkeypatch.chdir(tmp_path)
    replace, locked = Path.replace, set()

    def refusing(draft, target):
        if target.name in locked:
            raise PermissionError(errno.EACCES, "Access is denied", str(draft))
        return replace(draft, target)

    def lock(*names):
        locked.update(names)
        for name in names:
            Path(name).write_text("old")

    monkeypatch.setattr(Path, "replace", refusing)
    return lock


def test_the_result_takes_the_first_free_name(lock):
    lock("answers.csv", "answers-2.csv")
    with (
        pytest.warns(NotReplacedWarning, match=r"Access is denied.* is in .*answers-3\.csv"),
        atomic_path("answers.csv") as draft,
    ):
        draft.write_text("new")
    found = {path.name: path.read_text() for path in Path().glob("*answers*")}
    assert found == {"answers.csv": "old", "answers-2.csv": "old", "answers-3.csv": "new"}
    assert not list(Path().glob(".*"))


def test_a_command_writes_everything_says_where_and_fails(lock):
    patients(80, 0).to_csv("rows.csv", index=False)
    lock("model.svmb", "libsvm.data")
    outputs = "--save model.svmb --save-libsvm libsvm --report report.html"
    result = run(f"certify rows.csv {FIXED} {outputs}", fails=True)
    assert "error on new data" in result.stdout
    assert "model.svmb could not be replaced" in result.stderr
    assert "Wrote model.svmb" not in result.stderr
    assert sb.load("model-2.svmb").classes_.tolist() == ["sick", "well"]
    assert len(Path("libsvm-2.data").read_text().splitlines()) == 80
    assert Path("libsvm").exists()
    assert Path("report.html").exists()


def test_a_figure_is_drawn_from_the_new_data(lock):
    lock("figure-2.csv")
    run("figure 2 --out .", fails=True)
    assert "vc_high" in pd.read_csv("figure-2-2.csv")
    assert Path("figure-2.png").exists()
