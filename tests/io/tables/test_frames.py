"""Stata, SPSS and Parquet."""

import io
import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from svmbounds.io import DataError, DataWarning, read_table

pytestmark = pytest.mark.filterwarnings("error")

CODED = pd.DataFrame({"dose": [0.1, np.nan, 1.234, 9], "site": [2, 1, 1, 2], "y": [0, 1, 1, 0]})
LABELS = {"site": {1: "arm", 2: "leg", 3: "leg"}, "y": {0: "well", 1: "sick"}}


def stata(path, table, labels, version=114):
    table = table.astype({"dose": "float32"})
    table.to_stata(path, write_index=False, value_labels=labels, version=version)


def spss(path, table, labels, **settings):
    declared = table.fillna({"dose": -99})
    pyreadstat.write_sav(
        declared, path, variable_value_labels=labels, missing_ranges={"dose": [-99]}, **settings
    )


def parquet(path, table, labels):
    texts = {name: table[name].map(labels[name]).astype("category") for name in labels}
    table.assign(**texts).to_parquet(path)


WRITERS = {
    "Stata 10": stata,
    "Stata 14": lambda *given: stata(*given, version=118),
    "SPSS": spss,
    "compressed SPSS": lambda *given: spss(*given, compress=True),
    "Parquet": parquet,
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data"


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_value_labels_and_missing_values(path, read, write):
    write(path, CODED, LABELS)
    table = read_table(path, missing="impute")
    twin = read(
        "dose,site,y\n0.1,leg,well\n,arm,sick\n1.234,arm,sick\n9,leg,well\n", missing="impute"
    )
    assert table.X.equals(twin.X)
    assert (table.y.tolist(), table.lines.tolist()) == (twin.y.tolist(), twin.lines.tolist())
    assert read_table(path, like=twin.layout).X.equals(twin.X)


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_a_file_that_is_cut_short(path, read, write):
    write(path, CODED, LABELS)
    with pytest.raises(DataError, match="file cannot be read"):
        read(path.read_bytes()[:300])


def test_statas_lettered_missing_values(path):
    table = CODED.assign(site=pd.Series([2, "a", 1, 2], dtype=object))
    pyreadstat.write_dta(table, path, missing_user_values={"site": ["a"]})
    assert read_table(path, missing="impute").X["site"].isna().tolist() == [
        False,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("write", [stata, spss])
def test_a_measurement_with_one_labelled_code_stays_a_number(path, write):
    labels = {"dose": {9: "refused"}}
    write(path, CODED, labels)
    with pytest.warns(DataWarning, match="'dose'.*9, 'refused'.*--missing-value 9"):
        assert read_table(path, missing="impute").X["dose"][3] == 9
    table = read_table(path, missing="impute", missing_value="9")
    assert table.X["dose"].isna().tolist() == [False, True, False, True]
    write(path, CODED[3:], labels)
    assert read_table(path, like=table.layout).X["dose"].isna().all()


def test_the_index_of_parquet_names_the_rows(read):
    content = io.BytesIO()
    CODED.fillna(0).set_axis(pd.Index(list("abcd"), name="who")).to_parquet(content)
    table = read(content.getvalue())
    assert (list(table.X), table.identifiers["who"].tolist()) == (["dose", "site"], list("abcd"))


@pytest.mark.parametrize(("module", "start"), [("pyreadstat", b"$FL2"), ("pyarrow", b"PAR1\x15")])
def test_a_missing_extra_is_named_with_its_command(read, monkeypatch, module, start):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(DataError, match=r"pip install 'svmbounds\[formats\]'"):
        read(start)
