"""What is too large is refused before it is held in memory, and what is written is whole."""

import gzip
import io
import tracemalloc
import zipfile

import pytest

from svmbounds.io import DataError, atomic_path, source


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
