"""Results display in a real Jupyter kernel."""

import pytest

pytestmark = pytest.mark.newest

# Each result, and something that its HTML must show.
RESULTS = {
    "tokviz.load('llama-3').tokenize('Hello')": "<iframe",
    "tokviz.profile(['One two'], 'llama-3')": "<td>Tokens</td><td>2</td>",
    "tokviz.profile([{'prompt': 'Hi', 'completion': 'Yo'}], ['llama-3', 'tekken'])": "learned from",
    "tokviz.languages({'en': 'Hi', '<b>': 'Hallo'}, ['llama-3'])": "<td>&lt;b&gt;</td>",
    "tokviz.batch(['One', 'Two three'], 'bert')": "<iframe",
    "tokviz.explain('lower', 'llama-3')": "<iframe",
    "tokviz.chat([{'role': 'user', 'content': 'Hi'}], 'llama-3')": "<iframe",
}


@pytest.fixture(scope="module")
def outputs():
    import nbformat
    from nbclient import NotebookClient

    cells = [nbformat.v4.new_code_cell(code) for code in ("import tokviz", *RESULTS)]
    notebook = NotebookClient(nbformat.v4.new_notebook(cells=cells), allow_errors=True).execute()
    return {cell.source: cell.outputs for cell in notebook.cells}


@pytest.mark.parametrize("code", RESULTS)
def test_a_result_displays(code, outputs):
    (output,) = outputs[code]
    assert output.output_type == "execute_result", output
    assert RESULTS[code] in output.data["text/html"]
