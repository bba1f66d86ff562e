"""An uploaded tokenizer: which of the files to ask the browser for, and what to call it."""

import hashlib
import io
import re
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from tokviz import limits
from tokviz.app.state import workload
from tokviz.app.state.choices import Choice, Picker
from tokviz.app.state.tokenizers import OwnTokenizer, Tokenizers
from tokviz.app.state.workspace import Refusal, Workspace
from tokviz.core.tokenizer import Tokenizer
from tokviz.engines.formats import PatternNeededError
from tokviz.engines.gguf.header import ends_in_header
from tokviz.errors import TokvizError
from tokviz.loading import load_files
from tokviz.sources.folders import choose_file, has_usual_name
from tokviz.sources.model_files import TEMPLATE_FOLDER
from tokviz.sources.settings import CONFIG, SETTINGS_FILES, TEMPLATE
from tokviz.wording import listed as in_words

# The first request for a file that may be GGUF. Most headers are under 12 MB.
_FIRST_BYTES = 16 * limits.MEGABYTE
_SETTINGS = (*SETTINGS_FILES, ".jinja")
_COMPANIONS = (*_SETTINGS, "merges.txt", "vocab.bpe", ".spm")
_WEIGHTS = re.compile(r".*\.(safetensors|bin|pth?|ckpt|h5|msgpack|ot|onnx|tflite)")


def _in_model(paths: list[str]) -> dict[str, str]:
    """The paths that belong to the tokenizer, each with its name among a model's files."""
    roots = {PurePosixPath(path).parts[0] for path in paths if "/" in path}
    if not roots:
        return {path: path for path in paths if len(paths) == 1 or not _WEIGHTS.fullmatch(path)}
    if len(roots) > 1 or not all("/" in path for path in paths):
        raise TokvizError("Upload one model at a time: its folder, or its files.")
    root = roots.pop()
    # Diffusers and others keep the tokenizer in a subfolder.
    for folder in (f"{root}/", f"{root}/tokenizer/"):
        names = [path.removeprefix(folder) for path in paths if path.startswith(folder)]
        names = [n for n in names if "/" not in n or n.startswith(f"{TEMPLATE_FOLDER}/")]
        if any(map(has_usual_name, names)):
            break
    else:
        folder = f"{root}/"
        names = [path.removeprefix(folder) for path in paths if path.count("/") == 1]
    file = choose_file(names, root)
    if file is None and CONFIG not in names:
        raise TokvizError(f"{root} holds no tokenizer.")
    if file and file.lower().endswith(".gguf"):
        return {folder + file: file}
    kept = (n for n in names if n == file or has_usual_name(n) or n.endswith(_COMPANIONS))
    return {folder + name: name for name in kept}


def _wanted_of(name: str, size: int, start: bytes) -> int:
    """How many of a file's first bytes are needed, given those that have come."""
    most = limits.UPLOADED_TOKENIZER_BYTES
    # Many a tokenizer is over a stranger's limit with no weights at all.
    way_out = workload.OWN_MACHINE if limits.serves_strangers else ""
    if start.startswith(b"GGUF"):
        if len(start) >= size or not ends_in_header(start):
            return len(start)
        limits.check_size(f"The header of {name}", len(start) + 1, most, way_out)
        return min(4 * len(start), size, most)
    if not start and PurePosixPath(name).suffix.lower() in (".gguf", ""):  # As Ollama names them.
        return min(size, _FIRST_BYTES, most)
    way_out = way_out or "Upload the tokenizer's files without the model's weights."
    limits.check_size(name, size, most, way_out)
    return size


def wanted(sizes: Mapping[str, int], received: Mapping[str, bytes]) -> dict[str, int]:
    """By path, the bytes to send. Weights are never sent, nor what follows a GGUF's header."""
    return {path: _wanted_of(path, sizes[path], received[path]) for path in _in_model(list(sizes))}


def _names(files: Mapping[str, bytes], tokenizer: Tokenizer) -> list[str]:
    """After its folder, its ZIP, its own file or its model. Most are called tokenizer.json."""
    path = PurePosixPath(next(iter(files)))
    if len(path.parts) > 1:
        return [path.parts[0], f"{path.parts[0]} (uploaded)"]
    if archive := next((name for name in files if name.lower().endswith(".zip")), None):
        members = zipfile.ZipFile(io.BytesIO(files[archive])).namelist()
        tops = {name.partition("/")[0] for name in members if not name.startswith("__MACOSX")}
        is_folder = len(tops) == 1 and all("/" in name for name in members)
        name = tops.pop() if is_folder else PurePosixPath(archive).stem
        return [name, f"{name} (uploaded)"]
    if not has_usual_name(tokenizer.name):
        return [tokenizer.name, f"{tokenizer.name} (uploaded)"]
    settings, entry = tokenizer.origin.settings, tokenizer.origin.known_entry
    with suppress(TokvizError):
        stated = settings.json(CONFIG).get("name_or_path")
        stated = stated or settings.json("config.json").get("_name_or_path")
        if isinstance(stated, str) and (model := PurePosixPath(stated.replace("\\", "/")).name):
            return [f"{model} (uploaded)"]
    if entry:
        return [f"{entry.name} (uploaded)"]
    # With some of its hash, so that another of its size never takes a lost one's name.
    size, digest = len(tokenizer.vocabulary), tokenizer.origin.sha256[:4]
    return [f"{tokenizer.engine.algorithm} {size:,} (uploaded, {digest})"]


def _keep(workspace: Workspace, files: Mapping[str, bytes], pattern: str | None) -> str:
    tokenizers, names = workspace.tokenizers, _in_model(list(files))
    digests = frozenset((path, hashlib.sha256(data).digest()) for path, data in files.items())
    if name := tokenizers.bring_forward((digests, pattern)):
        return name
    tokenizers.check_room()
    tokenizer = load_files({name: files[path] for path, name in names.items()}, pattern=pattern)
    len(tokenizer.vocabulary)  # A damaged vocabulary shows here, and not in every panel.
    story = f"Uploaded as {', '.join(files)}."
    before = set(tokenizers.lost)
    name = tokenizers.add(
        OwnTokenizer(tokenizer, (digests, pattern), story, pattern=pattern),
        _names(files, tokenizer),
    )
    workspace.losses = [lost for lost in workspace.losses if lost != name]
    workspace.losses += [lost for lost in tokenizers.lost if lost not in before]
    return name


def _join(tokenizers: Tokenizers, shown: list[str], files: Mapping[str, bytes]) -> None:
    """Add settings to the newest upload that the picker shows. They replace their namesakes."""
    uploads = [name for name, own in tokenizers.own.items() if name in shown and not own.trained]
    if not uploads:
        raise TokvizError(
            f"There is no uploaded tokenizer here for {in_words([*files])} to join. Upload the "
            "tokenizer's own file first, or choose it if you have."
        )
    old = tokenizers.own[name := uploads[-1]]
    if old.tokenizer.engine.model_header():
        raise TokvizError(f"{name} is a GGUF file, and llama.cpp reads no settings beside one.")
    # A file under another name would be kept and never read.
    if unread := [file for file in files if file not in SETTINGS_FILES]:
        raise TokvizError(
            f"{unread[0]} is not a file that tokviz reads. Name it as the model's folder does, "
            f"such as {TEMPLATE if unread[0].endswith('.jinja') else CONFIG}."
        )
    held = old.tokenizer.origin.settings.files
    whole = {file: held.read(file) or b"" for file in held.names()} | dict(files)
    loaded = load_files(whole, pattern=old.pattern)
    len(loaded.vocabulary)
    joined = tuple(dict.fromkeys([*old.joined, *files]))
    # No upload is equal to this, so the first files can be uploaded again by themselves.
    made_from = object()
    tokenizer = Tokenizer(name, loaded.engine, loaded.origin)
    tokenizers.replace(name, replace(old, tokenizer=tokenizer, made_from=made_from, joined=joined))


def _are_settings(files: Mapping[str, bytes]) -> bool:
    """Whether these need a tokenizer. ByT5 and a few others have no file but their settings."""
    # A browser calls a second download "config (1).json".
    paths = (re.sub(r" ?\(\d+\)", "", path) for path in files)
    if not all("/" not in path and path.endswith(_SETTINGS) for path in paths):
        return False
    try:
        load_files(files)
    except TokvizError:
        return True
    return False


def receive(
    workspace: Workspace,
    picker: Picker,
    listed: list[str],
    files: dict[str, bytes],
    pattern: str | None = None,
) -> None:
    """Load the files, and choose the result in the picker, which now has the names `listed`."""
    workspace.refusals.pop(picker, None)
    try:
        choice: Choice[object] = getattr(workspace.choices, picker)
        with workload.turn_to_work():
            if _are_settings(files):
                _join(workspace.tokenizers, listed or [str(choice.value)], files)
                return
            name = _keep(workspace, files, pattern)
        if picker not in ("compared", "request_models"):
            choice.set(name)
        elif name not in listed:
            if len(listed) >= limits.COMPARED_TOKENIZERS:
                raise TokvizError(f"{name} is in the list to choose from. Take one out to add it.")
            choice.set([*listed, name])
    except workload.BusyError as error:
        workspace.refusals[picker] = Refusal(str(error), {}, Choice(None))
    except TokvizError as error:
        waits = isinstance(error, PatternNeededError) or pattern is not None
        workspace.refusals[picker] = Refusal(error.problem, files if waits else {}, Choice(None))
