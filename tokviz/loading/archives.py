"""A model's folder, uploaded as a ZIP file."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import PurePosixPath

from tokviz import limits
from tokviz.errors import TokvizError, reported_as


def unzipped(contents: Mapping[str, bytes]) -> dict[str, bytes]:
    files = {name: data for name, data in contents.items() if not name.lower().endswith(".zip")}
    for archive_name in sorted(contents.keys() - files.keys()):
        with (
            reported_as(f"{archive_name} is not a whole ZIP file."),
            zipfile.ZipFile(io.BytesIO(contents[archive_name])) as archive,
        ):
            size = sum(member.file_size for member in archive.infolist())
            limits.check_size(f"{archive_name}, unpacked,", size, limits.UPLOADED_TOKENIZER_BYTES)
            for member in archive.infolist():
                name = PurePosixPath(member.filename).name
                if member.is_dir() or name.startswith("."):  # macOS adds a "._" twin of each file.
                    continue
                if name in files:
                    raise TokvizError(f"The upload has {name} twice. Upload one model at a time.")
                files[name] = archive.read(member)
    return files
