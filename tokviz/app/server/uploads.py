"""Take an upload. The browser first sends only names and sizes, and is told which bytes to send.

So a file that is too large is refused at once, and of a GGUF file only the header is sent.
"""

from itertools import accumulate, pairwise
from typing import cast, get_args

from tokviz import limits
from tokviz.app.server.messages import UploadAnswer, UploadRequest
from tokviz.app.state import workload
from tokviz.app.state.choices import Choice, Picker
from tokviz.app.state.files import Purpose
from tokviz.app.state.workspace import Refusal, Workspace
from tokviz.errors import TokvizError
from tokviz.readers.storage import unignored

Sizes = dict[str, int]


def _rules(files: dict[str, bytes]) -> dict[str, bytes]:
    return {path: data for path, data in files.items() if path.endswith("/.gitignore")}


def _wanted_documents(purpose: Purpose, sizes: Sizes, received: dict[str, bytes]) -> Sizes:
    if purpose == "text" and len(sizes) > 1:
        raise TokvizError("Upload one file here. The Corpus page takes several.")
    # A folder is read without what its .gitignore files exclude, so those come first.
    rules = _rules(received)
    has_rules = all(len(data) == sizes[path] for path, data in rules.items())
    kept = {path: sizes[path] for path in [*rules, *(unignored(sizes, rules) if has_rules else ())]}
    limit = limits.APP_TEXT_BYTES if purpose == "text" else limits.UPLOAD_BYTES
    for path, size in kept.items():
        limits.check_size(path, size, limit, "Use the tokviz command for larger files.")
    way_out = workload.OWN_MACHINE if limits.serves_strangers else "Add it in parts."
    limits.check_size("The upload", sum(kept.values()), limits.UPLOAD_BATCH_BYTES, way_out)
    return kept


def _check_room(workspace: Workspace, wanted: Sizes) -> None:
    """A stranger's files together get what one upload does."""
    if not limits.serves_strangers:
        return
    sets = workspace.files.values()
    held = [upload for own in sets for upload in (*own.files.values(), *own.namesakes.values())]
    way_out = "Forget some files first, or run tokviz on your own machine."
    if len(held) + len(wanted) > limits.STRANGER_FILES:
        raise TokvizError(f"This server keeps {limits.STRANGER_FILES} of your files. {way_out}")
    size = sum(wanted.values()) + sum(len(upload.data) for upload in held)
    limits.check_size("All that you have uploaded", size, limits.UPLOAD_BATCH_BYTES, way_out)


def _take_documents(workspace: Workspace, purpose: Purpose, files: dict[str, bytes]) -> None:
    if purpose == "text":
        workspace.files[purpose].forget()
    workspace.files[purpose].add((path, files[path]) for path in unignored(files, _rules(files)))
    workspace.losses = [name for name in workspace.losses if name not in files]


def receive(workspace: Workspace, request: UploadRequest, content: memoryview) -> UploadAnswer:
    from tokviz.app.state import model_uploads

    destination, listed = request["destination"], request["files"]
    is_model, purpose = destination in get_args(Picker), cast(Purpose, destination)
    sizes = {file["path"]: file["size"] for file in listed}
    bounds = pairwise(accumulate((file["sent"] for file in listed), initial=0))
    files = {path: bytes(content[slice(*span)]) for path, span in zip(sizes, bounds, strict=False)}
    try:
        if len(sizes) < len(listed):
            raise TokvizError("Two of these files have one name. Upload them one at a time.")
        wanted = (
            model_uploads.wanted(sizes, files)
            if is_model
            else _wanted_documents(purpose, sizes, files)
        )
        if not wanted:
            raise TokvizError("None of these files can be read here.")
        _check_room(workspace, wanted)
    except TokvizError as error:
        if not is_model:
            raise
        # The uploader is in a menu, which may have closed.
        workspace.refusals[cast(Picker, destination)] = Refusal(error.problem, {}, Choice(None))
        return {"wanted": []}
    if any(len(files[path]) < size for path, size in wanted.items()):
        return {"wanted": [wanted.get(path, 0) for path in sizes]}
    files = {path: files[path] for path in wanted}
    if is_model:
        model_uploads.receive(workspace, cast(Picker, destination), request["listed"], files)
    else:
        _take_documents(workspace, purpose, files)
    return {"wanted": []}
