"""Compare: several tokenizers on one text, in aligned lanes."""

from tokviz.app.components import pickers, token_view, widgets
from tokviz.view.document import to_html


def show() -> None:
    top = widgets.row()
    tokenizers = pickers.several(top)
    with top:
        drafts = token_view.input_picker(["Text", "File"])
        results = token_view.set_subject("lanes", tokenizers, drafts)
        token_view.options()
        widgets.export(
            "comparison", lambda: results.comparison().rows(), lambda: to_html(results.comparison())
        )
    token_view.live(results)
