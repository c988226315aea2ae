import nbformat
import pytest
from nbclient import NotebookClient

from tests.support import ROOT


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("1-measure-your-body", "Q=48"),
        ("2-query-and-compare-arms", "nsga2"),
        ("3-declare-a-family", "ICC"),
        ("4-plug-in-your-search", "Cellwise-competence"),
        ("5-a-study-of-inheritance", "95% interval"),
    ],
)
def test_a_notebook_runs_straight_after_a_clone(name, shown, tmp_path):
    (tmp_path / "studies").symlink_to(ROOT / "studies")
    (folder := tmp_path / "notebooks").mkdir()
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()
    assert shown in str([cell.get("outputs") for cell in notebook.cells])
