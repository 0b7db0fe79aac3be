"""What other platforms and later libraries would break."""

import ast
from pathlib import Path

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
