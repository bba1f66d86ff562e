"""Load the default tokenizer while the browser is busy with the page's scripts."""

import gc
import threading
from contextlib import suppress
from importlib import import_module

from tokviz.errors import TokvizError


def _load_default() -> None:
    import_module("PIL.Image")  # Streamlit needs it for the icon, which comes first.
    from tokviz.loading import load_named
    from tokviz.sources.catalog import DEFAULT, entries
    from tokviz.sources.catalog_files import local_file

    # A download, or a failure, is left to the page, which can show it.
    with suppress(TokvizError):
        if local_file(entries()[DEFAULT]):
            load_named(DEFAULT).tokenize("")
    # The first page needs these too.
    import_module("tokviz.app.server.live_view")
    import_module("tokviz.app.pages.inspect")


# Not a daemon: one that is inside an engine when Python exits aborts the process.
_loading = threading.Thread(target=_load_default)


def begin() -> None:
    if _loading.ident is None:
        gc.set_threshold(50_000)  # Reading a vocabulary makes many objects and no garbage.
        _loading.start()


def wait() -> None:
    if _loading.is_alive():
        _loading.join()
