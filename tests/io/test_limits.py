"""What is too large is refused before it is held in memory, and what is written is whole."""

import bz2
import gzip
import io
import subprocess
import sys
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest

from svmbounds.io import DataError, atomic_path, source
from tests.io import workbooks as w


def peak_bytes_of_refusal(read, content, message):
    read("a,y\n1,p\n")  # Imports are not the reader's doing.
    tracemalloc.start()
    try:
        with pytest.raises(DataError, match=message):
            read(content)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_gzip_bomb(read):
    three_gigabytes = gzip.compress(b"0" * 2**22) * 750
    assert peak_bytes_of_refusal(read, three_gigabytes, "400 times its size") < 100e6


def test_a_workbook_bomb(read):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", b" " * 70_000_000)
    assert peak_bytes_of_refusal(read, content.getvalue(), "400 times its size") < 50e6


def sparse_arff():
    attributes = "".join(f"@attribute w{i} numeric\n" for i in range(30_000))
    rows = "".join(f"{{{i} 1,30000 {'ab'[i % 2]}}}\n" for i in range(20_000))
    return f"@relation r\n{attributes}@attribute y {{a,b}}\n@data\n{rows}".encode()


SMALL_FILES = {
    "far corner": lambda: w.xlsx(w.xlsx_row(1048576, {"XFC": 1, "XFD": 1})),
    "both corners": lambda: w.xlsx(w.XLSX_TABLE + w.xlsx_row(1048576, {"XFD": 1})),
    "stray cell": lambda: w.xlsx(w.XLSX_TABLE + w.xlsx_row(1048576, {"CQ": "x"})),
    "repeated cells": lambda: w.ods(w.ODS_TABLE + w.ods_row(w.ods_cell(1, 90), 1_000_000)),
    "fewer repeated cells": lambda: w.ods(w.ODS_TABLE + w.ods_row(w.ods_cell(1, 9), 1_000_000)),
    "repeated text": lambda: w.ods(w.ODS_TABLE + w.ods_row(w.ods_cell("x" * 30_000, 3), 1_000_000)),
    "many columns": lambda: bz2.compress(b"1," * 500_000 + b"p\n" + b"2," * 500_000 + b"q\n"),
    "many rows": lambda: bz2.compress(b"1,p\n2,q\n" * 2**21),
    "runs in Parquet": lambda: pd.DataFrame({"a": np.zeros(10**7, "i1"), "y": True}).to_parquet(),
    "sparse ARFF": sparse_arff,
}
READ_UNDER_LIMITS = """
import resource, sys
from svmbounds.io import DataError, read_table
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
for path in sys.argv[1:]:
    try:
        print(read_table(path).X.shape)
    except DataError as refusal:
        print(refusal)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Others do not enforce a limit on memory.")
def test_small_files_are_read_or_refused_in_2_gb(tmp_path):
    for name, make in SMALL_FILES.items():
        (tmp_path / name).write_bytes(make())
    command = [sys.executable, "-c", READ_UNDER_LIMITS, *(tmp_path / name for name in SMALL_FILES)]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300)
    corner, *bombs, sparse = done.stdout.splitlines()
    assert len(bombs) == len(SMALL_FILES) - 2
    assert all("oversized workbook" in said or "400 times its size" in said for said in bombs)
    assert (corner.startswith(str(tmp_path)), sparse) == (True, "(20000, 30000)")


def test_a_huge_index(read):
    assert peak_bytes_of_refusal(read, f"1 {2**40}:1\n", "above the limit") < 5e6


def test_too_many_columns(read):
    with pytest.raises(DataError, match="line 1: more than the limit of 1,000,000 columns"):
        read("1," * 1_000_001 + "p\n", separator=",")


def test_too_large_a_file(read, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 10)
    with pytest.raises(DataError, match="more than the limit"):
        read("a,y\n1,p\n2,q\n")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "model"
    path.write_text("old")

    def write_and_fail():
        with atomic_path(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_and_fail()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("model", "old")]


def test_a_write_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(mode=0o600)
    link.symlink_to(target)
    with atomic_path(link) as draft:
        draft.write_text("new")
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )
