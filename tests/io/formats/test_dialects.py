"""Files that differ from a clean one only in how they were saved give the same table."""

import bz2
import gzip
import io
import lzma
import re
import sys
import threading
import unicodedata

import numpy as np
import pandas as pd
import pytest

from svmbounds.io import DataError, DataWarning, read_table
from tests.spies import threads_that_call

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*the label of every row away")

HEADER = "größe,dose,site,outcome\n"
ROWS = "171,0.5,Zürich,sick\n168,-1.25,Bern,well\n180,1200.75,Zürich,well\n168,2,Bern,sick\n"
FEATURES = [[171, 0.5, "Zürich"], [168, -1.25, "Bern"], [180, 1200.75, "Zürich"], [168, 2, "Bern"]]
LABELS = ["sick", "well", "well", "sick"]


def european(text):
    return text.replace(",", ";").replace(".", ",")


SAME = {
    "clean": lambda t: t,
    "tabs": lambda t: t.replace(",", "\t"),
    "pipes": lambda t: t.replace(",", "|"),
    "spaces": lambda t: t.replace(",", " "),
    "aligned": lambda t: re.sub("(?m)^(?=.)", "  ", t).replace(",", " \t  "),
    "semicolons": lambda t: t.replace(",", ";"),
    "decimal commas": european,
    "decimal commas and spaces": lambda t: european(t).replace(";", " "),
    "decimal commas in quotes": lambda t: re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', t),
    "thousands commas": lambda t: t.replace("1200.75", '"1,200.75"'),
    "thousands points": lambda t: european(t).replace("1200", "1.200"),
    "thousands spaces": lambda t: european(t).replace("1200", "1\u202f200"),
    "typographic minus": lambda t: t.replace("-", "−"),
    "accountant's minus": lambda t: t.replace("-1.25", "(1.25)"),
    "currency": lambda t: t.replace("0.5", "$0.50").replace("-1.25", "-$1.25"),
    "percentage": lambda t: (
        t.replace("0.5", "50%")
        .replace("-1.25", "-125%")
        .replace("1200.75", "120075%")
        .replace(",2,", ",200 %,")
    ),
    "byte-order mark": lambda t: t.encode("utf-8-sig"),
    "UTF-16": lambda t: t.replace(",", "\t").encode("utf-16"),
    "UTF-16, big-endian": lambda t: f"\ufeff{t}".encode("utf-16-be"),
    "Latin-1": lambda t: t.encode("latin-1"),
    "decomposed accents": lambda t: unicodedata.normalize("NFD", t),
    "Windows line ends": lambda t: t.replace("\n", "\r\n"),
    "old Mac line ends": lambda t: t.replace("\n", "\r"),
    "no last line end": lambda t: t.rstrip(),
    "title": lambda t: f"Trial results, March\n\n{t}",
    "padded title": lambda t: f"Trial results,,,\nExported,2024,,\n,,,\n{t}",
    "title of as many words": lambda t: "Results of the trial\n" + t.replace(",", " "),
    "comment above": lambda t: f"# made by, well, a script, v2\n{t}",
    "groups above the names": lambda t: f"patient,,visit,\n{t}",
    "Excel's separator line": lambda t: f"sep=;\n{european(t)}",
    "empty rows": lambda t: t.replace("sick\n", "sick\n\n,,,\n  \n"),
    "trailing separator": lambda t: t.replace("\n", ",\n"),
    "trailing separator on some rows": lambda t: t.replace("well\n", "well,,\n"),
    "empty first column": lambda t: re.sub("(?m)^(?=.)", ",", t),
    "stray spaces": lambda t: t.replace(",", " , ").replace("\n", "\u00a0\n"),
    "all quoted": lambda t: re.sub("[^,\n]+", r'"\g<0>"', t),
    "NumPy's header": lambda t: "# " + t.replace(",", " "),
    "gzip": lambda t: gzip.compress(t.encode()),
    "bzip2": lambda t: bz2.compress(t.encode()),
    "xz": lambda t: lzma.compress(t.encode()),
}


# The header and the dialect are judged by the first rows only.
@pytest.mark.parametrize("copies", [1, 150])
@pytest.mark.parametrize("change", SAME.values(), ids=SAME)
def test_same_table(read, change, copies):
    table = read(change(HEADER + ROWS * copies))
    assert list(table.X) == ["größe", "dose", "site"]
    assert table.X.to_numpy().tolist() == FEATURES * copies
    assert table.y.tolist() == LABELS * copies
    assert table.label_name == "outcome"


@pytest.mark.parametrize(
    "change", ["clean", "tabs", "spaces", "decimal commas", "title", "trailing separator"]
)
def test_no_header(read, change):
    table = read(SAME[change](ROWS))
    assert list(table.X) == ["column 1", "column 2", "column 3"]
    assert table.X.to_numpy().tolist() == FEATURES
    assert table.y.tolist() == LABELS


def test_standard_input(monkeypatch):
    content = gzip.compress((HEADER + ROWS).encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    table = read_table("-")
    assert (table.source, table.y.tolist()) == ("standard input", LABELS)


def test_lines_count_titles_blanks_and_cells_of_two_lines(read):
    table = read('Title\n\na,note,y\n1,"two\nlines",p\n\n2,one,q\n3,one,p\n')
    assert table.lines.tolist() == [4, 7, 8]
    assert table.X["note"].tolist() == ["two lines", "one", "one"]


@pytest.mark.parametrize("units", ["cm,mg,,", "(cm),(mg/l),(-),(class)", "-,-,,"])
def test_a_row_of_units_is_left_out_aloud(read, units):
    with pytest.warns(DataWarning, match="line 2.*part of the header"):
        table = read(f"{HEADER}{units}\n{ROWS}")
    assert (list(table.X), table.y.tolist()) == (["größe", "dose", "site"], LABELS)


@pytest.mark.parametrize("header", ["400,410,420,class", "2021,2019,2020,rich", "0,1,2,3"])
def test_numbers_as_names(read, header):
    with pytest.warns(DataWarning, match="line 1: read as column names"):
        table = read(header + "\n" + "0.5,0.1,0.3,1\n0.2,0.9,0.4,0\n" * 3)
    assert (list(table.X), len(table.y)) == (header.split(",")[:3], 6)


def test_a_first_row_of_a_rare_class_is_data(read):
    assert len(read("5.0,3.1,rare\n" + "5.1,3.5,a\n4.9,3.0,b\n" * 2).y) == 5


def test_a_table_of_words_with_and_without_a_header(read):
    rows = "red,big,yes\nblue,small,no\nred,small,no\nblue,big,yes\n"
    assert read("colour,size,bought\n" + rows).layout.columns == ("colour", "size", "bought")
    assert len(read(rows).y) == 4


def test_a_header_that_shares_a_word_with_its_column(read):
    assert read("links,length,spam\n1,20,spam\n0,31,ham\n4,20,spam\n").label_name == "spam"


def test_row_names_from_r(read):
    table = read('"a" "y"\n"1" 0.5 "p"\n"2" 0.7 "q"\n"3" 0.1 "p"\n', drop=1)
    assert (table.X["a"].tolist(), table.y.tolist()) == ([0.5, 0.7, 0.1], ["p", "q", "p"])


def test_comments_among_the_rows_are_left_out_aloud(read):
    with pytest.warns(DataWarning, match="comments were left out, on line 6"):
        assert len(read(f"{HEADER}{ROWS}# second batch\n{ROWS}").y) == 8


def test_repeated_names_are_told_apart(read):
    assert list(read("a,a,y\n1,2,p\n3,4,q\n").X) == ["a", "a (column 2)"]


def test_an_ambiguous_number_needs_the_decimal_mark(read):
    text = 'cost,y\n"1,234",p\n"2,500",q\n'
    with pytest.raises(DataError, match=r"line 2, column 'cost'.*1234 or 1\.234.*decimal="):
        read(text)
    assert read(text, decimal=".").X["cost"].tolist() == [1234, 2500]
    assert read(text, decimal=",").X["cost"].tolist() == [1.234, 2.5]


def test_another_column_settles_the_decimal_mark(read):
    assert read("a;b;y\n1.234;0,5;p\n900;1;q\n").X["a"].tolist() == [1234, 900]
    assert read("a;b;y\n1.234;0.5;p\n900;1;q\n").X["a"].tolist() == [1.234, 900]


def test_other_encodings_can_be_named(read):
    content = "x,y\n1,да\n2,нет\n".encode("cp1251")
    assert read(content, encoding="cp1251").y.tolist() == ["да", "нет"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
@pytest.mark.parametrize("word", ["€5", "µg", "‘½’"])
def test_an_encoding_other_than_utf_8_is_named(read, encoding, word):
    table = read(f"x;y\n1;{word}\n2;other\n".encode(encoding))
    assert table.y.tolist() == [word, "other"]
    named = [note for note in table.notes if "not UTF-8" in note]
    assert len(named) == (0 if encoding.startswith("utf-8") else 1)
    assert all(encoding in note for note in named)


@pytest.mark.parametrize("has_header", [True, False])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("position", [0, 2])
@pytest.mark.parametrize(
    "text", ["Grade {} or 4", "{} Jan 2020", "1, 2 or {} of the 9 signs", "a;b;c;{}", "{} 5 6"]
)
def test_a_cell_is_not_cut_at_what_it_holds(read, text, position, separator, has_header):
    has_header |= ";" in text  # Only a header can tell which of two marks is the separator.
    cell = f'"{text}"' if separator in text else text
    rows = [[f"{i}.5", f"{i * i % 7}.25"] for i in range(8)]
    for i, row in enumerate(rows):
        row.insert(position, cell.format(i % 2))
    lines = [["a", "b", "c"]] * has_header + rows
    table = read("".join(separator.join(line) + "\n" for line in lines), label=position + 1)
    assert table.layout.classes == (text.format(0), text.format(1))
    assert table.X.shape == (8, 2)


def test_decimal_commas_between_spaces_without_a_header(read):
    assert read("0,5 1,5 p\n2,5 3,5 q\n").X.to_numpy().tolist() == [[0.5, 1.5], [2.5, 3.5]]


def test_bytes_that_windows_1252_lacks_are_latin_1(read):
    assert read(b"x,y\n1,\x81\xe9\n2,b\n").y.tolist() == ["\x81é", "b"]


@pytest.mark.parametrize("padding", ["\0", "\u200b", "\ufeff", "  ", "\t"])
def test_padding_is_trimmed_from_the_ends_but_not_from_inside_a_number(read, padding):
    text = "x,y\n" + "1,p\n2,q\n" * 20
    assert read(f"{text}{padding}1234{padding},p{padding}\n\x1a").X["x"].tolist()[-1] == 1234
    with pytest.raises(DataError, match=r"line 42, column 'x'.*is not a number"):
        read(f"{text}1{padding}234,p\n")


def test_prose_of_many_lines_does_not_make_space_the_separator(read):
    prose = "\n".join(["growing of rice"] * 9)
    assert read("x,note,y\n" + f'1,"{prose}",p\n1,"{prose}",q\n' * 9).y.tolist() == ["p", "q"] * 9


WORDS = "a,b,y\n" + "".join(f"u{i % 3},v{i % 5},{'pq'[i % 2]}\n" for i in range(40))


@pytest.mark.parametrize("text", [WORDS, HEADER + ROWS * 10, "\ufeff" + HEADER + ROWS * 10])
def test_tables_joined_end_to_end(read, text):
    with pytest.warns(DataWarning, match="repeats of the header were left out, on line 42"):
        table = read(text + text)
    assert table.y.tolist() == read(text).y.tolist() * 2
    assert table.layout == read(text).layout


def test_a_joined_table_with_its_columns_in_another_order(read):
    with pytest.raises(DataError, match="line 42: a second table starts here"):
        read(WORDS + WORDS.replace("a,b", "b,a"))


def test_a_row_may_equal_a_header_of_ordinary_values(read):
    assert len(read("a,b,c\n" + "b,c,a\na,b,c\nc,b,b\na,a,c\n" * 3, header=1).y) == 12


def test_german_quotation_marks_in_windows_1252(read):
    assert read("x,y\n1,„groß“\n2,früh\n".encode("cp1252")).y.tolist() == ["„groß“", "früh"]


@pytest.mark.parametrize(
    ("separator", "picked"), [(",", "1,2"), (",", "1,2,4"), ("\t", "1,2,4"), (";", "1;2")]
)
def test_ticked_boxes_are_categories_and_change_no_other_column(read, separator, picked):
    rows = [["seconds", "picked", "y"], ["1.234", picked, "p"], ["2.5", "2", "q"]]
    if separator != ";":
        rows[2][0] = "2.500"
    table = read("".join(separator.join(f'"{cell}"' for cell in row) + "\n" for row in rows))
    assert table.X.to_dict("list") == {"seconds": [1.234, 2.5], "picked": [picked, "2"]}


@pytest.mark.parametrize("doubtful", ["1.234", '"1,234"'])
def test_among_commas_a_decimal_comma_settles_no_other_column(read, doubtful):
    text = f'a,b,y\n{doubtful},"0,5",p\n900,1,q\n'
    with pytest.raises(DataError, match=r"line 2, column 'a'.* may be .*decimal="):
        read(text)
    assert read(text, decimal=",").X["a"][0] == (1234 if "." in doubtful else 1.234)


def test_a_number_in_a_column_of_words_settles_nothing(read):
    text = "a\tnote\ty\n1.234\t0,5\tp\n2.345\tlate\tq\n3.456\tlate\tq\n"
    assert read(text).X["a"].tolist() == [1.234, 2.345, 3.456]


@pytest.mark.parametrize("change", ["clean", "tabs", "spaces", "decimal commas", "all quoted"])
@pytest.mark.parametrize("gap", ["NA", "", "n/a", "-9"])
def test_a_wide_table_with_text_and_gaps(read, change, gap):
    gap = gap or ("NA" if change == "spaces" else "")
    header = [f"x{i}" for i in range(1203)]
    rows = [
        [*header, "y"],
        ["0.25", *["1.5"] * 1198, "arm", "1", gap, "2", "p"],
        [gap, *["2.5"] * 1198, "NA", gap, "3", gap, "q"],
        ["0.5", *["3.5"] * 1198, "leg", gap, gap, gap, "q"],
    ]
    table = read(SAME[change]("".join(",".join(row) + "\n" for row in rows)), missing_value=-9)
    assert table.X.iloc[:, [0, 1, -4, -3, -2, -1]].to_csv(header=False, index=False).split() == [
        "0.25,1.5,arm,1.0,,2.0",
        ",2.5,NA,,3.0,",
        "0.5,3.5,leg,,,",
    ]


def test_a_wide_table_whose_quoted_text_holds_separators_and_lines(read):
    """It is long enough to be cut into cells piece by piece."""
    numbers = np.random.default_rng(0).normal(size=(130, 1100))
    numbers[0, 0] = numbers[-1, -1] = np.nan
    expected = pd.DataFrame(numbers).add_prefix("x")
    expected.insert(500, "remark", ["a, b" * 2000, 'say "c",d'] * 65)
    labels = ["p,\nq", "r"] * 65
    table = read(expected.assign(y=labels).to_csv(index=False).rstrip(), use="remark")
    np.testing.assert_array_equal(table.X.drop(columns="remark"), numbers)
    assert table.X["remark"].tolist() == expected["remark"].tolist()
    assert table.y.tolist() == ["p, q", "r"] * 65


@pytest.mark.parametrize("gap", ["", "n/a"], ids=["usual gap", "unusual gap"])
def test_threads_read_the_pieces_of_a_wide_table_in_their_places(read, monkeypatch, gap):
    numbers = np.random.default_rng(0).normal(size=(400, 1100)).round(3)
    numbers[250, 7] = np.nan
    labels = ["p", "q", "q", "r"] * 100
    text = pd.DataFrame(numbers).add_prefix("x").assign(y=labels).to_csv(index=False, na_rep=gap)
    parsers = threads_that_call(monkeypatch, pd, "read_csv")
    table = read(text, n_jobs=3)
    np.testing.assert_array_equal(table.X, numbers)
    assert table.y.tolist() == labels
    assert parsers - {threading.current_thread()}


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_an_impossible_number_of_threads_is_refused(read, n_jobs):
    with pytest.raises(ValueError, match="n_jobs must be a number of threads"):
        read("a,y\n1,p\n2,q\n", n_jobs=n_jobs)


def test_a_wide_table_with_a_point_among_decimal_commas(read):
    rows = [[f"x{i}" for i in range(1200)], ["0,5"] * 1200, ["1.200", *["2,5"] * 1199]]
    text = "".join(";".join([*row, y]) + "\n" for row, y in zip(rows, "ypq", strict=True))
    assert read(text).X["x0"].tolist() == [0.5, 1200]
