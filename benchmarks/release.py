"""The last release, unpacked from this repository's history, to time beside today's code."""

import atexit
import compileall
import io
import shutil
import subprocess
import tempfile
import zipfile
from functools import cache
from pathlib import Path

from tokviz.errors import TokvizError

COMMIT = "c59f341"
_ROOT = Path(__file__).parent.parent


@cache
def folder() -> Path:
    """Its files, compiled as an install would be. They are deleted when this process ends."""
    command = ["git", "archive", "--format=zip", COMMIT]
    archive = subprocess.run(command, cwd=_ROOT, capture_output=True, check=False)
    if archive.returncode:
        raise TokvizError(f"This checkout's history lacks {COMMIT}. Run `git fetch --unshallow`.")
    path = Path(tempfile.mkdtemp(prefix=f"tokviz-{COMMIT}-"))
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(path)
    compileall.compile_dir(path / "tokviz", quiet=1)
    return path


def environment() -> dict[str, str]:
    """The variables under which a process that starts in `folder()` imports that release."""
    return {"PYTHONPATH": str(folder())}
