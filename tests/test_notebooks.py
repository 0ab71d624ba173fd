"""The notebooks run from top to bottom, and read well unrun."""

import re

import nbformat
import pytest

from notebooks.store import FOLDER, NOTEBOOKS, execute

each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


def pictures(notebook):
    return sum("image/" in " ".join(output.get("data", ())) for output in outputs(notebook))


@pytest.fixture(autouse=True)
def _small_and_from_this_checkout(monkeypatch):
    monkeypatch.setenv("GPUTEXT_NOTEBOOK_IMAGES", "24")
    monkeypatch.setenv("PYTHONPATH", str(FOLDER.parent))
    monkeypatch.delenv("MPLBACKEND", raising=False)


@each_notebook
def test_it_runs_and_draws_what_is_stored(path):
    notebook = execute(path)
    assert pictures(notebook) == pictures(nbformat.read(path, 4)) > 5
    assert not [output for output in outputs(notebook) if "Warning" in output.get("text", "")]


@each_notebook
def test_it_is_stored_run_small_and_without_local_paths(path):
    notebook = nbformat.read(path, 4)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert path.stat().st_size < 1_000_000
    assert not re.search(r"""[\s"'(]/(home|tmp|usr|root|Users)/""", path.read_text("utf-8"))
    assert str(FOLDER.parent) + "/" not in str([each.get("text") for each in outputs(notebook)])
