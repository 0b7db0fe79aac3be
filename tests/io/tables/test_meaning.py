"""Labels, column types, roles, missing values and warnings."""

import warnings

import numpy as np
import pytest

from svmbounds.io import DataError, DataWarning

pytestmark = pytest.mark.filterwarnings("error")


def labelled(*labels):
    return "x;y\n" + "".join(f"0,5;{label}\n" for label in labels)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["None", "Some"], ["None", "Some"]),
        (["NA", "EU"], ["NA", "EU"]),
        (["+", "-"], ["+", "-"]),
        (["+1", "-1", "1", "1.0", "-1,0"], [1, -1, 1, 1, -1]),
        (["0.5", "1.50", "1,50"], ["0.5", "1.5", "1.5"]),
        (["007", "7"], ["007", "7"]),
        (["TRUE", "FALSE"], ["TRUE", "FALSE"]),
        (["1", "other"], ["1", "other"]),
    ],
)
def test_labels(read, written, expected):
    labels = read(labelled(*written)).y.tolist()
    assert (labels, type(labels[0])) == (expected, type(expected[0]))


def test_na_is_missing_among_numbered_classes_and_a_class_among_words(read):
    with pytest.raises(DataError, match="line 4, column 'y': the value is missing"):
        read(labelled(0, 1, "NA"))
    assert read(labelled(0, 1, "NA"), categorical="y").y.tolist() == ["0", "1", "NA"]
    with pytest.warns(DataWarning, match="'NA' is taken as a class"):
        assert read(labelled("yes", "no", "NA")).layout.classes == ("NA", "no", "yes")


def test_labels_that_differ_in_case(read):
    text = labelled("yes", "no", "Yes", "yes")
    with pytest.raises(DataError, match=r"line 4, column 'y'.*'Yes'.*'yes' on line 2.*--case"):
        read(text)
    assert read(text, case="merge").y.tolist() == ["yes", "no", "yes", "yes"]
    assert read(text, case="keep").y.tolist() == ["yes", "no", "Yes", "yes"]


def test_a_measurement_is_no_label(read):
    with pytest.raises(DataError, match=r"column 'y'.*measurement.*--label"):
        read(labelled(*np.linspace(0, 1, 30)))


def test_labels_that_are_one_number_or_two_codes(read):
    text = labelled("1.1", "1.2", "1.10")
    with pytest.raises(DataError, match=r"line 4.*'1\.10'.*'1\.1' on line 2.*--case"):
        read(text)
    assert read(text, case="merge").y.tolist() == ["1.1", "1.2", "1.1"]
    kept = read(text, case="keep")
    assert kept.y.tolist() == read(text, like=kept.layout).y.tolist() == ["1.1", "1.2", "1.10"]


def test_a_class_is_found_as_it_was_typed(read):
    assert read(labelled("+1", "-1")).class_named("+1") == 1
    words = read(labelled("yes", "Yes", "no"), case="keep")
    assert [words.class_named(text) for text in ("Yes", " NO")] == ["Yes", "no"]
    with pytest.raises(DataError, match="--positive names 'YES', but the classes are 'Yes', 'no'"):
        words.class_named("YES")


def test_a_number_that_is_also_a_name_is_pointed_out(read):
    text = "id,0,1,y\n7,0.1,0.2,p\n8,0.3,0.4,q\n"
    with pytest.warns(DataWarning, match="column named '1'.*For 'id', pass --drop 'column 1'"):
        assert list(read(text, header=1, drop="1").X) == ["id", "0"]
    assert list(read(text, header=1, drop="column 1").X) == ["0", "1"]


def test_subgroups_stay_a_feature_and_are_never_the_label(read):
    text = "a,y,site\n1,p,01\nNA,q,2\n3,q,1.0\n4,p,\n"
    table = read(text, by="site", missing="impute")
    assert (table.label_name, list(table.X)) == ("y", ["a", "site"])
    with pytest.warns(DataWarning, match="dropped 1 row"):
        table = read(text, by=3, drop="site", missing="drop")
    assert (table.subgroups_name, table.subgroups.tolist()) == ("site", ["1", "1", "(missing)"])
    assert table.dropped_rows == 1


def test_a_label_that_occurs_once_is_pointed_out(read):
    with pytest.warns(DataWarning, match="line 22.*'yse'"):
        read(labelled(*["yes", "no"] * 10, "yse"))


def test_roles_by_name_in_any_case_or_by_number(read):
    table = read("y,Who,a,b,c\np,k,1,2,3\nq,k,4,5,6\n", label=1, groups="who", drop="a,5")
    assert table.X.to_dict("list") == {"b": [2, 5]}
    assert (table.y.tolist(), table.groups.tolist()) == (["p", "q"], ["k", "k"])


def test_the_default_label_is_the_last_column_in_use(read):
    table = read("a,y,who,remark\n1,p,k,\n2,q,l,late\n", groups="who", drop="remark")
    assert table.label_name == "y"
    assert "The label is 'y'" in table.notes[0]


def test_a_last_column_of_remarks_is_not_trained_on_as_the_label(read):
    with pytest.raises(DataError, match=r"mostly empty.*--drop remark"):
        read("a,y,remark\n1,p,\n2,q,late\n3,p,\n", missing="drop")


def test_an_unknown_column_lists_the_known_ones(read):
    with pytest.raises(DataError, match="--label names 'z', but the columns are 'a', 'y'"):
        read("a,y\n1,p\n", label="z")


def test_text_columns_are_reported_and_truth_values_are_numbers(read):
    table = read("site,smokes,y\narm,TRUE,p\nleg,false,q\nNA,True,p\n")
    assert table.X.to_dict("list") == {"site": ["arm", "leg", "NA"], "smokes": [1, 0, 1]}
    assert any("One-hot encoded" in note and "'site' (3)" in note for note in table.notes)


INCOMPLETE = "a,b,y\n1,red,p\nNA,red,q\n3,,p\n4,blue,q\n"


def test_a_missing_value_is_an_error_that_names_the_options(read):
    message = r"data\.csv, line 3, column 'a'.*2 of 4 rows.*--missing drop.*--missing impute"
    with pytest.raises(DataError, match=message):
        read(INCOMPLETE)


def test_dropped_rows_are_reported(read):
    with pytest.warns(DataWarning, match="dropped 2 rows"):
        table = read(INCOMPLETE, missing="drop")
    assert table.lines.tolist() == [2, 5]
    assert any("lines 3, 4" in note for note in table.notes)


def test_imputing_is_left_to_the_pipeline_so_that_each_fold_does_its_own(read):
    missing = read(INCOMPLETE, missing="impute").X.isna().to_numpy()
    assert np.argwhere(missing).tolist() == [[1, 0], [2, 1]]


@pytest.mark.parametrize("copies", [1, 200])
def test_codes_for_missing_values(read, copies):
    text = "a,y\n" + "1,p\n1,q\n" * copies + "-999,p\n3,q\nn.d.,q\n"
    table = read(text, missing="impute", missing_value=["-999", "n.d."])
    assert table.X["a"].isna().tolist()[-4:] == [False, True, False, True]


@pytest.mark.parametrize("copies", [1, 400])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,high,p", "column 'b': 'high' is not a number.*--categorical b"),
        ("1,<0.5,p", "column 'b': '<0.5' is not a number.*--missing-value '<0.5'"),
        ("1,inf,p", "column 'b': 'inf' is not a finite number"),
        ("1,1e999,p", "column 'b': '1e999' is not a finite number"),
        ("1,1_0,p", "column 'b': '1_0' is not a number"),
        ('1,"0,5",p', "column 'b': '0,5' has another decimal mark"),
        ("1,2", "column 'y': the row has 2 cells.*--skip-line"),
        ("1,2,3,p", "column 4: the row has 4 cells.*--skip-line"),
        ("1,2,p,,,x", "column 4: the row has 6 cells"),
        ('1,2,"p', "a quotation mark opens a cell"),
        ("1,2,", "column 'y': the value is missing"),
    ],
)
def test_a_broken_row_is_found_and_can_be_skipped(read, row, message, copies):
    good = "1,0.5,p\n2,0.5,q\n" * copies
    line = 2 * copies + 2
    text = f"a,b,y\n{good}{row}\n{good}"
    with pytest.raises(DataError, match=f"line {line}[,:] {message}"):
        read(text)
    assert len(read(text, skip_line=line, drop="a").y) == 4 * copies


@pytest.mark.parametrize(
    "row", ["1,high,3,p", "1,2,p", "1,2,3,4,p", "NA,NA,NA,p", "low,high,top,p"]
)
@pytest.mark.parametrize("header", ["a,b,c,y\n", ""])
def test_a_broken_first_row_is_not_mistaken_for_a_heading(read, header, row):
    text = f"{header}{row}\n" + "1,5,3,p\n2,4,6,q\n" * 3
    if not header and row == "low,high,top,p":
        assert read(text).layout.columns == ("low", "high", "top", "p")
        return
    with pytest.raises(DataError, match=f"line {2 if header else 1}"):
        read(text)


def test_mixed_currencies_are_refused(read):
    with pytest.raises(DataError, match=r"line 3.*another currency"):
        read("cost,y\n$5,p\n€6,q\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (b"a,b,y\n", "no rows"),
        (b"a,b,c,y\n1,2,p\n3,4,q\n", "line 1: the header has 4 names, but the rows have 3"),
        (b'[{"a": 1, "y": "p"}]', "this is JSON"),
        (b"% iris\n@RELATION iris\n", "line 2: this ARFF is broken"),
        (b"y\np\nq\n", "at least one feature"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "not a text file"),
        (b"\x1f\x8b\x08\0\0\0", "damaged or cut short"),
        (b"\xd0\xcf\x11\xe0", "damaged, protected"),
        (b"PK\x03\x04rest", "damaged"),
    ],
)
def test_files_without_a_table(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("text", "options", "remedy"),
    [
        ("a,b,y\n,1,p\n2,,q\n", {}, "Pass --missing impute to fill the values in."),
        (
            "a,b,y\n,1,p\n2,,q\n",
            {"missing": "drop"},
            "Pass --missing impute to fill the values in.",
        ),
        ("a,b,y\n,1,p\n2,3,q\n4,5,q\n", {}, "Pass --missing impute to fill the values in."),
        ("a,who,y\n1,,p\n2,,q\n", {"groups": "who"}, "Fill the values in."),
    ],
)
def test_no_remedy_is_offered_that_would_leave_nothing_to_learn(read, text, options, remedy):
    with pytest.raises(DataError) as refusal:
        read(text, label="y", **options)
    assert str(refusal.value).endswith(f"lack one). {remedy}")


def test_one_line_is_not_offered_as_the_remedy_for_many(read):
    with pytest.raises(DataError, match="Correct the 2 such cells, or mark"):
        read("a,y\n1,p\n<1,q\n2,q\n3,p\n<1,p\n")


def test_an_error_names_the_label_if_it_was_guessed(read):
    with pytest.raises(DataError, match="The label was taken to be 'y'; --label names another"):
        read(INCOMPLETE)
    with pytest.raises(DataError, match=r"values in\.$"):
        read(INCOMPLETE, label="y")


def test_a_long_cell_is_not_blamed_on_a_quotation_mark(read):
    with pytest.raises(DataError, match="line 2: a cell has more than the limit of 131,072"):
        read("a,y\n" + "x" * 140_000 + ",u\nb,v\nb,u\n")


def test_imputation_is_reported_by_column(read):
    notes = read(INCOMPLETE + "5,,q\n", missing="impute").notes
    assert any("3 missing values, in 'b' (2), 'a' (1)" in note for note in notes)


def test_an_unnamed_row_of_totals_gets_a_remedy_that_works(read):
    text = labelled(*"01" * 20, "20")
    line = text.count("\n")
    with pytest.warns(DataWarning, match=f"label '20'.*totals.*--skip-line {line}"):
        read(text)
    assert read(text, skip_line=[line]).layout.classes == (0, 1)


def test_an_empty_column_that_was_named_as_the_label_cannot_be_dropped(read):
    with pytest.raises(DataError, match=r"empty in every row\. Name another column"):
        read("x,y,z\n1,,a\n2,,b\n", label="y")


def test_the_table_keeps_its_warnings_even_if_they_are_filtered(read):
    warnings.simplefilter("ignore")
    (warning,) = read(labelled("yes", "no", "NA")).warnings
    assert "'NA' is taken as a class" in warning


def test_a_row_of_totals_is_pointed_out(read):
    with pytest.warns(DataWarning, match=r"row of totals.*--skip-line 4"):
        read("who,x,y\nA,1,1\nB,2,0\nTotal,3,1\n")


def test_a_model_that_imputes_goes_on_doing_so(read):
    layout = read(INCOMPLETE, missing="impute").layout
    assert read(INCOMPLETE, like=layout).imputed_values == 2
    with pytest.raises(DataError, match="the value is missing"):
        read(INCOMPLETE, like=layout, missing="error")
