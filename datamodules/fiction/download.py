"""SQuALITY from its GitHub repository, at a pinned commit."""

import hashlib
import threading
from concurrent.futures import Future
from http.client import HTTPException, HTTPResponse
from pathlib import Path

from datamodules.corpora import CorpusUnavailable
from datamodules.fiction.corpus import FictionCorpus
from datamodules.fiction.jsonl import SQUALITY_SHA256, SqualityCorpus, sha256
from stas_core.console import notice, progress
from stas_core.files import atomic_file

_COMMIT = "dc08d4f574639d773bc64ef3ab3527043108fb4e"
_URL = f"https://raw.githubusercontent.com/nyu-mll/SQuALITY/{_COMMIT}/data/v1-3/txt"
_PATIENCE_SECONDS = 5.0
_MOST_BYTES = 1 << 24  # five times the largest file


def download_squality(folder: Path) -> FictionCorpus:
    """Fetch the files that `folder` lacks or holds damaged. A sound copy needs no network."""
    for name, checksum in SQUALITY_SHA256.items():
        path, url = folder / name, f"{_URL}/{name}"
        if path.is_file() and sha256(path) == checksum:
            continue
        content = _fetch(url)
        if hashlib.sha256(content).hexdigest() != checksum:
            raise _unavailable(url, "what arrived does not match its checksum")
        with atomic_file(path) as file:
            file.write(content)
        notice(f"Downloaded SQuALITY's {name} to {path}")
    return SqualityCorpus(folder)


def _fetch(url: str) -> bytes:
    # A thread that can be left behind, since no timeout covers a DNS look-up.
    opened: Future[HTTPResponse] = Future()
    threading.Thread(target=_open, args=(url, opened), daemon=True).start()
    content = bytearray()
    try:
        with (
            opened.result(_PATIENCE_SECONDS) as response,
            progress(None, "Downloading", total=response.length, unit="B", unit_scale=True) as bar,
        ):
            while len(content) < _MOST_BYTES and (block := response.read(1 << 16)):
                content += block
                bar.update(len(block))
    except TimeoutError:
        raise _unavailable(url, f"no answer within {_PATIENCE_SECONDS:g} s") from None
    except (OSError, HTTPException, ValueError) as error:
        raise _unavailable(url, str(error) or type(error).__name__) from error
    return bytes(content)


def _open(url: str, opened: Future[HTTPResponse]) -> None:
    from urllib.request import urlopen

    try:
        opened.set_result(urlopen(url, timeout=2 * _PATIENCE_SECONDS))
    except Exception as error:
        opened.set_exception(error)


def _unavailable(url: str, cause: str) -> CorpusUnavailable:
    return CorpusUnavailable(
        f"cannot download SQuALITY from {url} ({cause}). Check the network, or give a local copy "
        "as data.fiction=PATH."
    )
