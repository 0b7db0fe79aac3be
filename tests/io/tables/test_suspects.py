"""Columns that look like ids, groups or the label in disguise."""

import numpy as np
import pandas as pd
import pytest

from svmbounds.io import DataError, DataWarning

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def honest():
    rng = np.random.default_rng(0)
    y = rng.choice(["p", "q"], 60)
    x = rng.normal(size=60) + (y == "p")
    return pd.DataFrame({"x": x, "age": rng.integers(20, 80, 60), "y": y})


def test_honest_columns_earn_no_warning(read, honest):
    assert read(honest.to_csv(index=False)).X.shape == (60, 2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda table: range(100, 160), "row id"),
        (lambda table: [f"P{i}" for i in range(60)], "row id"),
        (lambda table: table["age"].astype(str) + " kg", "carry a unit"),
        (lambda table: pd.date_range("2024-01-01", periods=60), "dates"),
        (lambda table: table["y"].map({"p": "treated", "q": "sent home"}), "gives the label"),
        (lambda table: table["x"] + 50 * (table["y"] == "p"), "gives the label"),
    ],
)
def test_suspect_columns(read, honest, make, message):
    honest.insert(0, "extra", make(honest))
    with pytest.warns(DataWarning, match=f"column 'extra'.*{message}.*--drop extra"):
        read(honest.to_csv(index=False))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("subject", np.arange(60) % 6),
        ("Patient No.", [f"P{i % 12}" for i in range(60)]),
        ("strip", np.arange(60) // 3 + 1),
    ],
)
def test_a_column_of_subjects_suggests_groups(read, honest, name, values):
    honest.insert(0, name, values)
    with pytest.warns(DataWarning, match=f"column '{name}'.*--groups"):
        read(honest.to_csv(index=False))
    assert read(honest.to_csv(index=False), groups=name).warnings == ()


@pytest.mark.parametrize("factors", [["strain", "drug"], ["strain", "drug", "dose"]])
def test_columns_that_together_spell_the_label(read, honest, factors):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.integers(0, 3, (60, 200))).add_prefix("snp")
    table["strain"], table["drug"] = rng.choice(["wild", "mutant"], 60), rng.choice(["a", "b"], 60)
    table["dose"] = rng.choice([0.5, 2], 60)
    text = table.assign(arm=table[factors].astype(str).agg("-".join, axis=1)).to_csv(index=False)
    with pytest.warns(DataWarning, match=f"together.*--drop {','.join(factors)}[.]"):
        read(text)
    assert read(text, drop=",".join(factors)).warnings == ()


@pytest.mark.parametrize("rows", [12, 30, 100])
def test_columns_of_noise_do_not_spell_the_label(read, rows):
    rng = np.random.default_rng(rows)
    for levels in (2, 5, 10):
        table = pd.DataFrame(rng.integers(0, levels, (rows, 30))).add_prefix("item")
        assert read(table.assign(y=np.arange(rows) % 4 == 1).to_csv(index=False)).warnings == ()


def test_sample_numbers_in_a_file_without_a_header(read, honest):
    numbers = np.random.default_rng(1).choice(400_000, 60) + 1_000_000
    numbers[5::12] = numbers[4::12]
    with pytest.warns(DataWarning, match="column 1: it looks like an id.*--drop 'column 1'"):
        read(honest.set_index(numbers).to_csv(header=False))


def test_a_measurement_that_comes_last_points_to_the_classes(read, honest):
    with pytest.raises(DataError, match=r"measurement.*--label, such as 'y'"):
        read(honest[["y", "age", "x"]].to_csv(index=False))
    with pytest.warns(DataWarning, match=r"look like a measurement.*--label, such as 'y'"):
        read(honest.assign(decade=np.arange(60) % 15).to_csv(index=False))


def test_a_row_id_in_a_file_sorted_by_class_gives_the_labels_away(read, honest):
    text = honest.sort_values("y", ignore_index=True).to_csv(index_label="row")
    with pytest.warns(DataWarning, match="column 'row'.*gives every label away.*--drop row"):
        read(text)
