"""Load the default tokenizer while the browser is busy with the page's scripts."""

import threading
from contextlib import suppress
from importlib import import_module

from tokviz.errors import TokvizError

# Loading holds the interpreter, and so would hold up the page's first files.
scripts_sent = threading.Event()
_LONGEST_WAIT_SECONDS = 0.5


def _load_default() -> None:
    scripts_sent.wait(_LONGEST_WAIT_SECONDS)
    import_module("PIL.Image")  # Streamlit needs it for the icon, which comes first.
    from tokviz.loading import load_named
    from tokviz.sources.catalog import DEFAULT, entries
    from tokviz.sources.catalog_files import local_file

    # A download, or a failure, is left to the page, which can show it.
    with suppress(TokvizError):
        if local_file(entries()[DEFAULT]):
            load_named(DEFAULT).tokenize("")
    for module in (
        "tokviz.app.server.live_view",
        "tokviz.app.pages.inspect",
    ):  # The first page needs these too.
        import_module(module)


_loading = threading.Thread(target=_load_default, daemon=True)


def begin() -> None:
    if _loading.ident is None:
        _loading.start()


def wait() -> None:
    scripts_sent.set()
    if _loading.is_alive():
        _loading.join()
