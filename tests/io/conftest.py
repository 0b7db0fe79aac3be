import pytest

from svmbounds.io import read_table


@pytest.fixture
def read(tmp_path):
    """Write text or bytes to a file, and read it back as a table."""

    def write_and_read(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return write_and_read
