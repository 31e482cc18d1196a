"""Run the notebooks and save their outputs: `python notebooks/refresh.py [NOTEBOOK...]`."""

import sys
import tempfile
from pathlib import Path

import nbclient
import nbformat

NOTEBOOKS = sorted(Path(__file__).parent.glob("*.ipynb"))


def executed(file):
    """The notebook, run from top to bottom in an empty folder."""
    notebook = nbformat.read(file, as_version=4)
    with tempfile.TemporaryDirectory() as folder:
        nbclient.NotebookClient(
            notebook,
            timeout=600,
            record_timing=False,
            store_widget_state=False,
            resources={"metadata": {"path": folder}},
        ).execute()
    return notebook


def without_passing_things(notebook):
    """Progress notices and live widgets mean nothing to a reader."""
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [each for each in cell.outputs if not _is_passing(each)]
            for output in cell.outputs:
                output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    return notebook


def _is_passing(output):
    is_erased_bar = output.get("data") == {"text/plain": ""}
    is_notice = output.get("name") == "stderr" or output.get("text", "").startswith("Compiling")
    return is_erased_bar or is_notice


if __name__ == "__main__":
    for file in sys.argv[1:] or NOTEBOOKS:
        nbformat.write(without_passing_things(executed(file)), file)
