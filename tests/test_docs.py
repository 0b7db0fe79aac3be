"""The examples in the README and the manual run, and their links lead somewhere."""

import doctest
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import make_moons

from svmbounds.cli.main import main

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]
LENIENT = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.fixture
def users_folder(tmp_path, monkeypatch):
    """The files that the examples name."""
    monkeypatch.chdir(tmp_path)
    X, y = make_moons(150, noise=0.2, random_state=0)
    table = pd.DataFrame({"dose": X[:, 0], "age": X[:, 1], "outcome": ["ab"[label] for label in y]})
    table[:120].to_csv("data.csv", index=False)
    table[:120].to_excel("trial.xlsx", index_label="id")
    table[120:].to_csv("new.csv", index=False)
    return tmp_path


def test_the_readmes_commands(users_folder):
    examples = re.findall(
        r"^\$ svmbounds (.*)\n((?:[^$].*\n|\n)*)", "".join(blocks(README, "console")), re.MULTILINE
    )
    assert len(examples) == 4
    for command, shown in examples:
        result = CliRunner().invoke(main, shlex.split(command))
        assert result.exit_code == 0, result.output
        assert doctest.OutputChecker().check_output(shown or "...", result.stdout, LENIENT)
    assert len(pd.read_csv("answers.csv")) == 30
    assert (users_folder / "intervals.png").exists()


def run_python(page, names):
    for block in blocks(page, "python"):
        if block.startswith(">>>"):
            example = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            assert (
                doctest.DocTestRunner(optionflags=LENIENT).run(example, clear_globs=False).failed
                == 0
            )
            names = example.globs
        else:
            exec(block, names)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python")], ids=lambda page: page.name
)
def test_python_examples(page, users_folder):
    names = {"__name__": "__main__"}
    if page.name == "model-files.md":  # It goes on from the page on data files.
        run_python(page.with_name("data-files.md"), names)
    run_python(page, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
