"""Imports run one way, and the heavy ones wait until they are needed."""

import ast
import subprocess
import sys

import pytest

from tests.support import ROOT

# Each may import from its own line and the lines below, except where two share a line.
LAYERS = [
    {"__main__"},
    {"cli"},
    {"ui"},
    {"view"},
    {"analysis"},
    {"loading"},
    {"tokenizer"},
    {"tokenization"},
    {"vocabulary", "encoding"},
    {"scores", "spans", "words"},
    {"parts"},
    {"engines", "catalog"},
    {"limits", "columns"},
    {"errors"},
]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def imports(node):
    """What runs. Jupyter's hook has to live on the classes that it shows, so it is let off."""
    if (
        getattr(node, "name", "") == "_repr_html_"
        or getattr(getattr(node, "test", None), "id", "") == "TYPE_CHECKING"
    ):
        return
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    if isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    for child in ast.iter_child_nodes(node):
        yield from imports(child)


def test_imports_run_one_way():
    for path in (ROOT / "tokviz").rglob("*.py"):
        own = path.relative_to(ROOT / "tokviz").with_suffix("").parts[0]
        for imported in imports(ast.parse(path.read_text("utf-8"))):
            package, layer, *_ = [*imported.split("."), ""]
            assert package != "streamlit" or own == "ui", path
            if package == "tokviz" and layer != own:
                # The public names lead to every layer up to the view.
                assert DEPTH.get(layer, DEPTH["view"]) > DEPTH[own], (path, imported)


@pytest.mark.parametrize(
    "code",
    [
        "import tokviz",
        "run('--help')",
        "run('count', '-m', 'llama-3', 'hi')",
        "run('show', '-m', 'mistral-v3', 'hi')",
    ],
)
def test_heavy_imports_wait(code):
    program = f"""
import sys
def run(*arguments):
    from tokviz.cli import tokviz
    tokviz.main(arguments, standalone_mode=False)
{code}
assert not {{"streamlit", "transformers", "pandas", "altair", "torch"}} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).stderr == b""
