"""A result as HTML for a notebook. Each module beside this one registers its results."""

import html
from functools import singledispatch

from tokviz.display import Displayable


@singledispatch
def html_of(result: Displayable) -> str:
    return f"<pre>{html.escape(repr(result))}</pre>"


def framed(page: str, title: str) -> str:
    """A whole page in a frame, which keeps its styles and the notebook's apart."""
    return (
        f'<iframe title="{html.escape(title)}" srcdoc="{html.escape(page)}" '
        'style="width:100%;height:420px;border:0"></iframe>'
    )
