"""Orange's files, which declare their columns."""

import pytest

pytestmark = pytest.mark.filterwarnings("error")

ROWS = "1\t0.5\t7\tAnn\n0\t1.5\t8\tBob\n1\t2.5\t7\tAnn\n"


@pytest.mark.parametrize(
    "declaration",
    [
        "d\tc\td\ts\nclass\t\t\tmeta",
        "0 1\tcontinuous\tdiscrete\tstring\nc\tunit=mg\t\tignore",
    ],
)
def test_the_three_header_lines_of_orange(read, declaration):
    text = f"sick\tdose\tward\tname\n{declaration}\n{ROWS}"
    table = read(text)
    assert table.X.to_dict("list") == {"dose": [0.5, 1.5, 2.5], "ward": ["7", "8", "7"]}
    assert (table.y.tolist(), table.lines.tolist()) == ([1, 0, 1], [4, 5, 6])
    assert read(text, like=table.layout).X.equals(table.X)
    assert read(text, label="name").y.tolist() == ["Ann", "Bob", "Ann"]
    assert read(text, groups="name").groups.tolist() == ["Ann", "Bob", "Ann"]


def test_letters_that_orange_uses_may_be_data(read):
    assert len(read("shape,gill,y\n" + "c,d,s\nm,i,c\n" * 4).y) == 8
