"""Load the default tokenizer while the server starts and the browser fetches the page."""

import threading
from contextlib import suppress
from importlib import import_module

from tokviz.errors import TokvizError


def _load_default() -> None:
    from tokviz.loading import load_named
    from tokviz.sources.catalog import DEFAULT, entries
    from tokviz.sources.catalog_files import local_file

    # A download, or a failure, is left to the page, which can show it.
    with suppress(TokvizError):
        if local_file(entries()[DEFAULT]):
            load_named(DEFAULT).tokenize("")
    for module in ("tokviz.app.server.live_view", "PIL.Image"):  # The first page needs these too.
        import_module(module)


_loading = threading.Thread(target=_load_default, daemon=True)


def begin() -> None:
    if _loading.ident is None:
        _loading.start()


def wait() -> None:
    if _loading.is_alive():
        _loading.join()
