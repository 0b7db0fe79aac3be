"""Dependent rows and strange new rows, as the commands report them."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

from tests.cli.running import FIXED, patients, report, run, words

ANIMAL = np.repeat(np.arange(24), 10)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_replicates(name, ids):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(24, 12))[ANIMAL] + 0.2 * rng.normal(size=(240, 12))
    table = pd.DataFrame(X).add_prefix("protein").assign(**{name: ids}, kind=ANIMAL % 2)
    table.sample(frac=1, random_state=0).to_csv("t.csv", index=False)


@pytest.mark.parametrize(
    ("name", "form", "options"),
    [
        ("Animal ID", "{animal}_{copy}", ""),
        ("Animal ID", "{animal}_{copy}", "--drop 'Animal ID'"),
        ("FileName", "trace{animal:03}.txt", ""),
    ],
)
def test_the_advice_can_be_typed_and_settles_it(name, form, options):
    write_replicates(name, [form.format(animal=a, copy=i % 10) for i, a in enumerate(ANIMAL)])
    warning = report(f"certify t.csv -c 1 {options}")["warnings"][0]
    advice = warning.split("pass ")[1].split(". If")[0]
    assert shlex.split(advice)[:2] == ["--groups", name]
    found = report(f"certify t.csv -c 1 {options} {advice}")
    assert (found["doubt"], found["procedure"]["groups"]) == (None, 24)


@pytest.mark.parametrize("options", ["", "--drop who"])
def test_a_column_can_be_declared_a_category(options):
    write_replicates("who", [f"w{animal}" for animal in ANIMAL])
    assert "--categorical who" in report(f"certify t.csv -c 1 {options}")["warnings"][0]
    assert report(f"certify t.csv -c 1 {options} --categorical who")["doubt"] is None


def test_both_saved_models_remember_the_time():
    patients(100, 0).assign(week=[f"week {i // 5}" for i in range(100)]).to_csv(
        "t.csv", index=False
    )
    patients(40, 1).to_csv("new.csv", index=False)
    said = run(f"certify t.csv {FIXED} --time week --save final --save-holdout second").stdout
    assert words(said).startswith("On the latest 30 rows, the error of a model trained on the 70 ")
    assert "before week 14" in words(said)
    for model in ("final", "second"):
        score = json.loads(run(f"predict {model} new.csv --json").stdout)
        assert score["score"]["objections"] == ["the rows depend on time"]


def predicted(table):
    table.to_csv("new.csv", index=False)
    return run("predict panel new.csv --scores")


def test_a_panel_needs_only_its_own_columns():
    training, new = (patients(100, seed).assign(age=np.arange(100) * 37 % 61) for seed in (0, 1))
    training.to_csv("t.csv", index=False)
    run(f"certify t.csv {FIXED} --label outcome --select 2 --save panel")
    panel, whole = ["level", "dose", "outcome"], predicted(new)
    for table in (new[panel], new.assign(age="unknown", site="")):
        assert predicted(table).output == whole.output
    assert "repeat training rows" in words(predicted(training[panel]).stderr)
    assert "'dose' spans" in predicted(new.assign(dose=1000 * new.dose)[panel[:2]]).stderr
    new[["dose", "age"]].to_csv("new.csv", index=False)
    assert "needs 'level'," in run("predict panel new.csv", fails=True).stderr
