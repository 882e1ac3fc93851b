"""The files that an unfinished training resumes from. Loads without torch."""

import zipfile
import zlib
from pathlib import Path

from stas_core.console import notice


def resume_path(folder: Path, step: int) -> Path:
    return folder / f"step-{step:09}.ckpt"


def resume_points(folder: Path) -> dict[int, Path]:
    """By step, the newest first."""
    paths = sorted(folder.glob(f"step-{'[0-9]' * 9}.ckpt"), reverse=True)
    return {int(path.stem.removeprefix("step-")): path for path in paths}


def is_intact(path: Path) -> bool:
    """Whether a file that torch saved passes its checksums."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError):
        return False


def discard_damaged(folder: Path) -> None:
    """Remove resume points, newest first, until one is intact."""
    for path in resume_points(folder).values():
        if is_intact(path):
            return
        notice(
            f"{path} is damaged. Deleting it and resuming from the previous checkpoint, if there "
            "is one."
        )
        path.unlink()


def discard_all(folder: Path) -> None:
    for path in resume_points(folder).values():
        path.unlink()
