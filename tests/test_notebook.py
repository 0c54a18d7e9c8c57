"""A notebook's kernel has an event loop running, and libraries behave otherwise there."""

from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook


def test_a_lake_is_refreshed_and_queried_in_a_notebook(lake, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    code = f"""
import hemelake
lake = hemelake.Lake({str(lake.layout.root)!r})
lake.refresh()
len(lake.sql("FROM hemes"))
"""
    [cell] = NotebookClient(new_notebook(cells=[new_code_cell(code)])).execute().cells
    assert cell.outputs[-1].data["text/plain"] == "36"
    assert "never awaited" not in str(cell.outputs)
