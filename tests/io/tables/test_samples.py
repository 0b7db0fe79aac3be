"""A column for each sample, and labels in a file of their own."""

import io

import numpy as np
import pandas as pd
import pytest

from svmbounds.io import DataError

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*part of the header")

SAMPLES = [f"S{i}" for i in range(8)]
GENES = pd.DataFrame(
    np.random.default_rng(0).normal(8, 2, (20, 8)).round(4), [f"G{i}" for i in range(20)], SAMPLES
)
SHEET = pd.DataFrame({"sample": SAMPLES, "batch": list("aabbccdd"), "kind": list("pqqpqppq")})


@pytest.fixture
def labels(tmp_path):
    def write(sheet=SHEET, **settings):
        sheet[::-1].to_csv(tmp_path / "labels.csv", index=False, **settings)
        return tmp_path / "labels.csv"

    return write


def saved(write):
    content = io.BytesIO()
    write(content)
    return content.getvalue()


MATRICES = {
    "named corner": GENES.to_csv(index_label="gene"),
    "empty corner": GENES.to_csv(sep="\t"),
    "no corner, as from R": GENES.to_csv(sep=" ", index_label=False),
    "decimal commas": GENES.to_csv(sep=";", decimal=","),
    "titles and a closing line": f"#1.2\n20,8\n{GENES.to_csv()}!end\n",
    "trailing separator": GENES.to_csv().replace("\n", ",\n"),
    "workbook": saved(lambda file: GENES.to_excel(file, startrow=2, startcol=1, engine="openpyxl")),
    "Parquet": saved(GENES.to_parquet),
}


@pytest.mark.parametrize("matrix", MATRICES.values(), ids=MATRICES)
def test_a_matrix_and_a_sample_sheet(read, labels, matrix):
    table = read(matrix, transpose=True, labels=labels(), groups="batch")
    assert table.X.to_dict("list") == GENES.T.to_dict("list")
    assert (table.y.tolist(), table.groups.tolist()) == (list("pqqpqppq"), list("aabbccdd"))
    assert table.kept["sample"].tolist() == table.identifiers["sample"].tolist() == SAMPLES
    new = read(matrix, transpose=True, labels=labels(), like=table.layout)
    assert new.X.equals(table.X)
    assert (new.y.tolist(), new.groups.tolist()) == (table.y.tolist(), table.groups.tolist())


def test_labels_without_a_header_or_under_other_names(read, labels):
    matrix, two = GENES.to_csv(), SHEET[["sample", "kind"]]
    layout = read(matrix, transpose=True, labels=labels(two, header=False)).layout
    assert (layout.classes, layout.n_features) == (("p", "q"), 20)
    new = read(matrix, transpose=True, labels=labels(two, header=["id", "class"]), like=layout)
    assert new.y.tolist() == list("pqqpqppq")


def test_rows_are_joined_by_the_column_that_both_files_have(read, labels):
    table = read(GENES.T.assign(sample=SAMPLES).to_csv(index=False), labels=labels())
    assert (list(table.X), table.y.tolist()) == (list(GENES.index), list("pqqpqppq"))


@pytest.mark.parametrize("classes", [list("pqqpqppq"), [0, 1] * 4])
@pytest.mark.parametrize("position", [0, 20])
def test_a_row_of_classes(read, classes, position):
    table = GENES.T.copy()
    table.insert(position, "class", classes)
    text = table.astype(object).T.to_csv()
    with pytest.raises(DataError, match="--transpose"):
        read(text)
    assert read(text, transpose=True, label="class").y.tolist() == classes


def test_a_matrix_without_labels_earns_both_options(read):
    with pytest.raises(DataError, match=r"--labels.*--transpose"):
        read(GENES.to_csv(index_label="gene"))
    with pytest.raises(DataError, match=r"file of them with --labels\.$"):
        read(GENES.to_csv(), transpose=True)


def test_a_column_of_descriptions_can_be_skipped(read, labels):
    text = GENES.assign(about="kinase")[["about", *SAMPLES]].to_csv()
    with pytest.raises(DataError, match="has 'about'"):
        read(text, transpose=True, labels=labels())
    assert read(text, transpose=True, labels=labels(), skip_line=2).X.shape == (8, 20)


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (SHEET.replace("S3", "S03"), r"data\.csv \(transposed\) has 'S3'.*labels\.csv has 'S03'"),
        (SHEET[2:], "has 'S0', 'S1'"),
        (SHEET.replace("S3", "S2"), "'S2' must be on one line only"),
        (SHEET[["sample"]], "needs two columns"),
        (SHEET.assign(kind=list("pqqpqppQ")), r"labels\.csv, line 2, column 'kind'"),
    ],
)
def test_faults_of_the_labels(read, labels, sheet, message):
    with pytest.raises(DataError, match=message):
        read(GENES.to_csv(), transpose=True, labels=labels(sheet))


def test_a_matrix_without_names_or_with_a_short_row(read):
    with pytest.raises(DataError, match="line 1: --transpose needs the samples' names"):
        read(GENES.to_csv(header=False, index=False), transpose=True)
    with pytest.raises(DataError, match="line 22: the row has 3 cells, but most have 9"):
        read(GENES.to_csv() + "G20,1,2\n", transpose=True)


def test_the_names_may_be_the_last_column_of_the_labels(read, labels):
    table = read(GENES.to_csv(), transpose=True, labels=labels(SHEET[["kind", "sample"]]))
    assert table.y.tolist() == list("pqqpqppq")


def test_names_in_another_case_earn_the_option(read, labels):
    given = {"transpose": True, "labels": labels()}
    with pytest.raises(DataError, match="--case merge"):
        read(GENES.rename(columns=str.lower).to_csv(), **given)
    assert len(read(GENES.rename(columns=str.lower).to_csv(), **given, case="merge").y) == 8


def test_a_missing_value_is_placed_in_its_own_file(read, labels):
    with pytest.raises(DataError, match=r"data\.csv \(transposed\), line 3, column 'G0'"):
        read(GENES.replace(GENES.iloc[0, 1], np.nan).to_csv(), transpose=True, labels=labels())
    with pytest.raises(DataError, match=r"labels\.csv, line 2, column 'kind'"):
        read(GENES.to_csv(), transpose=True, labels=labels(SHEET.assign(kind=[*"pqqpqpp", ""])))
