"""What other platforms and later libraries would break."""

import ast
import io
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from sklearn.datasets import make_moons

import svmbounds as sb

PACKAGE = Path(sb.__file__).parent


def trees(folder):
    return {path: ast.parse(path.read_text("utf-8")) for path in folder.rglob("*.py")}


def scikit_learn_names(tree):
    """Every dotted name that a module imports from scikit-learn, or reaches through an import."""
    imported = {
        name.asname or name.name: f"{node.module}.{name.name}"
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("sklearn")
        for name in node.names
    }
    yield from imported.values()
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and ast.unparse(node.value) in imported:
            yield ast.unparse(node)


def test_nothing_private_is_taken_from_scikit_learn():
    names = {name for tree in trees(PACKAGE).values() for name in scikit_learn_names(tree)}
    assert "sklearn.base.clone" in names
    assert [name for name in names if "._" in name and not name.endswith("__")] == []


def printed_strings(tree):
    """Every string but the docstrings, and the patterns that read the user's input."""
    unprinted = {
        id(part)
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare)
        or (isinstance(node, ast.Call) and ast.unparse(node.func) == "re.compile")
        or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
        for part in ast.walk(node)
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield "" if id(node) in unprinted else node.value


def test_a_certificates_own_words_fit_windows_1252():
    found = trees(PACKAGE / "certification") | trees(PACKAGE / "bounds")
    strings = {text for tree in found.values() for text in printed_strings(tree)}
    assert "estimated" in strings
    assert [
        text for text in strings if text.encode("cp1252", "ignore").decode("cp1252") != text
    ] == []


def test_labels_that_the_stream_lacks_are_escaped():
    X, y = make_moons(120, noise=0.2, random_state=0)
    y = np.array(["bénin", "злой"])[y]
    certificate = sb.certify(sb.NuSVC(nu=0.3), X[:80], y[:80])
    stream = io.TextIOWrapper(io.BytesIO(), "cp1252")
    with redirect_stdout(stream):
        print(certificate, certificate.evaluate(X[80:], y[80:]), flush=True)
    printed = stream.buffer.getvalue().decode("cp1252")
    assert "bénin" in printed
    assert r"\u0437" in printed
    assert "злой" in certificate.to_text()
