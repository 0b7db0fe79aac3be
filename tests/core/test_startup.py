"""The cache of compiled code, in fresh processes that run a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import svmbounds

# exponentiate is compiled from one file and inlines code from another, in lanes/.
PROBE = """
import numpy as np
from svmbounds._core.jit import on_first_compile
on_first_compile(lambda: print("compiling"))
from svmbounds._core.exponential import exponentiate
out = np.empty((1, 32))
exponentiate(out, np.full((1, 32), -1.0), 1.0, 0.0)
print(round(out[0, 0], 4))
"""


@pytest.fixture
def package(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(Path(svmbounds.__file__).parent, tmp_path / "svmbounds", ignore=ignored)


def run(package, stderr=None, script=PROBE, **settings):
    inherited = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    environment = inherited | {"PYTHONPATH": str(package.parent)} | settings
    command = [sys.executable, "-c", script]
    # `-c` imports from the working directory first.
    options = {"env": environment, "cwd": package.parent, "text": True, "timeout": 120}
    return subprocess.check_output(command, stderr=stderr, **options).split()


def test_disabling_the_compiler_is_refused_by_name(package):
    with pytest.raises(subprocess.CalledProcessError) as caught:
        run(package, stderr=subprocess.STDOUT, NUMBA_DISABLE_JIT="1")
    assert "Unset NUMBA_DISABLE_JIT" in caught.value.output.splitlines()[-1]


def test_the_cache_is_used_until_any_file_of_the_core_changes(package):
    assert run(package) == ["compiling", "0.3679"]
    assert run(package) == ["0.3679"]
    lanes = package / "_core" / "lanes" / "arithmetic.py"
    lanes.write_text(lanes.read_text().replace("(maximum, 2, _max)", "(maximum, 2, _min)"))
    assert run(package) == ["compiling", "0.0"]


FULL_DISK = """
from numba.core.caching import IndexDataCacheFile
def fail(*_):
    raise OSError("No space left on device")
IndexDataCacheFile._save_data = fail
"""


def test_a_failed_write_never_leaves_the_older_code_in_use(package):
    assert run(package) == ["compiling", "0.3679"]
    lanes = package / "_core" / "lanes" / "arithmetic.py"
    lanes.write_text(lanes.read_text().replace("(maximum, 2, _max)", "(maximum, 2, _min)"))
    assert run(package, script=FULL_DISK + PROBE) == ["compiling", "0.0"]
    assert run(package) == ["compiling", "0.0"]
    assert run(package) == ["0.0"]


def test_a_damaged_cache_is_compiled_afresh(package):
    run(package)
    for path in (package / "_core" / "__pycache__").glob("*.nb?"):
        path.write_bytes(path.read_bytes()[:50])
    assert run(package) == ["compiling", "0.3679"]
    assert run(package) == ["0.3679"]


def test_a_cache_that_names_a_type_since_renamed_is_compiled_afresh(package):
    run(package)
    for index in (package / "_core" / "__pycache__").glob("*.nbi"):
        assert b"numba.core.types" in index.read_bytes()
        index.write_bytes(index.read_bytes().replace(b"numba.core.types", b"numba.core.gones"))
    assert run(package) == ["compiling", "0.3679"]
    assert run(package) == ["0.3679"]


def test_an_install_with_nowhere_to_write_works(package, tmp_path):
    # Files where the folders would go stop even root, whom permissions do not.
    (package / "_core" / "__pycache__").touch()
    (tmp_path / "home").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "home"))
    assert run(package, **nowhere) == ["compiling", "0.3679"]
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_numba_too_new_to_have_been_tried_compiles_in_its_own_way(package):
    future = "import numba; numba.version_info = numba.version_info._replace(short=(1, 0))"
    (package / "_core" / "compiler.py").write_text("raise ImportError('its internals changed')")
    assert run(package, script=future + PROBE) == ["compiling", "0.3679"]


ELSEWHERE = """
from svmbounds._core.exponential import exponentiate
from svmbounds._core.jit import compile_elsewhere
compile_elsewhere(exponentiate, "probe")
"""


def test_what_a_second_process_compiles_is_only_loaded(package):
    (package.parent / "probe.py").write_text(PROBE)
    assert run(package, script=ELSEWHERE + PROBE) == ["0.3679"]


def test_if_the_second_process_fails_the_first_compiles(package):
    (package.parent / "probe.py").write_text("raise SystemExit(1)")
    assert run(package, script=ELSEWHERE + PROBE) == ["compiling", "0.3679"]


def test_a_small_fit_needs_only_the_solver_that_is_compiled_ahead():
    script = """
from svmbounds._core.ahead import compile_solver
from svmbounds._core.block import solve_block
compile_solver()
print(len(solve_block.signatures))
from sklearn.datasets import make_moons
from svmbounds import NuSVC
NuSVC().fit(*make_moons(1000, noise=0.2, random_state=0))
print(len(solve_block.signatures))
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"1", b"1"]
