import ast
import importlib
import re

import pytest

from tests.test_experiments.helpers import slow

nbformat = pytest.importorskip("nbformat")
refresh = pytest.importorskip("notebooks.refresh")

each_notebook = pytest.mark.parametrize("file", refresh.NOTEBOOKS, ids=lambda file: file.stem)

OURS = ("evoplay", "mastermind", "othello_gp", "experiments", "plots")


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@pytest.mark.parametrize(
    "file",
    [file if file.stem == "4-play" else slow(file) for file in refresh.NOTEBOOKS],
    ids=lambda file: file.stem,
)
@pytest.mark.timeout(600)
def test_it_runs_from_top_to_bottom(file):
    outputs = [output for cell in code_cells(refresh.executed(file)) for output in cell.outputs]
    streams = [output for output in outputs if output.output_type == "stream"]
    assert any("data" in output for output in outputs)
    assert [each.text for each in streams if each.name == "stderr"] == []
    assert not re.search("failed|Warning", "".join(each.text for each in streams))


@each_notebook
def test_it_can_be_read_without_running_it(file):
    cells = code_cells(nbformat.read(file, as_version=4))
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert file.stat().st_size < 500_000
    texts = [output.get("text") or output.data["text/plain"] for c in cells for output in c.outputs]
    assert texts
    assert not re.search(r"(^|[\s'\"])(/\w+){2,}|[A-Z]:\\", "\n".join(texts))


@each_notebook
def test_it_uses_only_public_names(file):
    source = "\n".join(cell.source for cell in code_cells(nbformat.read(file, as_version=4)))
    used = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in OURS:
            used.add((node.value.id.replace("plots", "experiments.plots"), node.attr))
        elif isinstance(node, ast.ImportFrom) and node.module.startswith(OURS):
            used |= {(node.module, alias.name) for alias in node.names}
    assert used
    for module, name in used:
        assert name in importlib.import_module(module).__all__
