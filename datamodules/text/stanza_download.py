"""Fetches stanza's English models into stanza's own folder layout.

`stanza.download` does not serve: it waits for ever on a silent network, and it stores an error
page under the model's name.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from http.client import HTTPException
from pathlib import Path
from typing import Any

from stas_core.console import notice, progress
from stas_core.files import atomic_file, read_json, write_json

LANGUAGE = "en"
# Unless `mwt` is named, stanza adds its multi-word expander, which moves no sentence boundary.
PROCESSORS = {"tokenize": "default", "mwt": []}
_TIMEOUT_SECONDS = 5


def download_models(folder: Path, processors: Mapping[str, Any]) -> None:
    """Fetch the files that `folder` lacks or holds damaged, from where stanza would."""
    from stanza.resources import common

    release = os.environ.get("STANZA_RESOURCES_VERSION") or common.DEFAULT_RESOURCES_VERSION
    index_url = os.environ.get("STANZA_RESOURCES_URL") or common.DEFAULT_RESOURCES_URL
    index = _index(folder / "resources.json", f"{index_url}/resources_{release}.json")
    model_url = common.expand_model_url(index, os.environ.get("STANZA_MODEL_URL") or "default")
    models = common.maintain_processor_list(index, LANGUAGE, None, dict(processors))
    models = common.add_dependencies(index, LANGUAGE, models)
    for kind, package in common.flatten_processor_list(models):
        name, entry = f"{kind}/{package}.pt", index[LANGUAGE][kind][package]
        path, checksums = folder / LANGUAGE / name, (entry["md5"], entry.get("alternate_md5"))
        if path.is_file() and _md5(path.read_bytes()) in checksums:
            continue
        url = model_url.format(resources_version=release, lang=LANGUAGE, filename=name)
        content = _fetch(url)
        if _md5(content) not in checksums:
            raise OSError(f"{url} does not match its checksum in {folder / 'resources.json'}")
        with atomic_file(path) as file:
            file.write(content)
        notice(f"Downloaded stanza's {name} to {path}")


def _index(path: Path, url: str) -> dict[str, Any]:
    try:
        return _checked(read_json(path))
    except (FileNotFoundError, ValueError):
        content = _fetch(url)
    try:
        index = _checked(json.loads(content))
    except ValueError:
        raise OSError(f"{url} is not an index of stanza's models") from None
    write_json(path, index)
    return index


def _checked(index: Any) -> dict[str, Any]:
    if not isinstance(index, dict) or LANGUAGE not in index:
        raise ValueError("no English models are listed")
    return index


def _fetch(url: str) -> bytes:
    from urllib.request import urlopen

    content = bytearray()
    try:
        with (
            urlopen(url, timeout=_TIMEOUT_SECONDS) as response,
            progress(
                None, "Downloading for stanza", total=response.length, unit="B", unit_scale=True
            ) as bar,
        ):
            while block := response.read(1 << 16):
                content += block
                bar.update(len(block))
    except (OSError, HTTPException) as error:
        raise OSError(f"{url}: {error}") from error
    return bytes(content)


def _md5(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()
