"""Sentence splitting by stanza's neural tokenizer, and the download of stanza's English models.

`stanza.download` does not serve: it waits for ever on a silent network, and it stores an error
page under the model's name.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from itertools import pairwise
from pathlib import Path
from typing import Any

from datamodules.downloads import DownloadError, fetch
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import atomic_file, read_json, user_path, write_json

_BATCH_CHARACTERS = 500_000

_LANGUAGE = "en"
# Unless `mwt` is named, stanza adds its multi-word expander, which moves no sentence boundary.
PROCESSORS = {"tokenize": "default", "mwt": []}
_HUB = "https://huggingface.co"
# Gives the device that stanza's networks run on. None leaves that to stanza, which takes any GPU.
device: ContextVar[Callable[[], str | None]] = ContextVar("stanza's device", default=lambda: None)


class StanzaSplitter:
    def __init__(self) -> None:
        self._pipeline = load_pipeline("tokenizer", PROCESSORS)

    def split(self, lines: Sequence[str]) -> list[list[str]]:
        """The sentences of each non-empty line, which must have single spaces."""
        return [
            _sentences(document)
            for batch in _batches(lines)
            for document in self._pipeline.bulk_process(batch)
        ]


def load_pipeline(purpose: str, processors: Mapping[str, Any], **options: Any) -> Any:
    """A pipeline from the models on disk, which are downloaded only if they do not load."""
    from stanza.resources.common import DEFAULT_MODEL_DIR

    folder = user_path(os.environ.get("STANZA_RESOURCES_DIR") or DEFAULT_MODEL_DIR)
    options["device"] = device.get()()
    # A missing or damaged file surfaces as almost any exception, from torch, json or stanza.
    try:
        return _load(folder, processors, options)
    except Exception:
        try:
            _download_models(folder, processors)
            return _load(folder, processors, options)
        except Exception as error:
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise UserError(
                f"text=stanza found no usable English {purpose} in {folder} and could not "
                f"get one ({cause}). Check the network, set STANZA_RESOURCES_DIR to a folder "
                "with stanza's models, or use text=builtin."
            ) from error


def _load(folder: Path, processors: Mapping[str, Any], options: Mapping[str, Any]) -> Any:
    import stanza

    return stanza.Pipeline(
        _LANGUAGE,
        dir=str(folder),
        package=None,
        processors=dict(processors),
        download_method=None,
        logging_level="CRITICAL",
        **options,
    )


def _batches(lines: Sequence[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for line in lines:
        if batch and size + len(line) > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
        batch.append(line)
        size += len(line)
    if batch:
        yield batch


def _sentences(document: Any) -> list[str]:
    """Slices of the text itself, because stanza's tokens drop or replace some characters."""
    starts = [sentence.tokens[0].start_char for sentence in document.sentences[1:]]
    pieces = (document.text[start:end].strip() for start, end in pairwise([0, *starts, None]))
    return [piece for piece in pieces if piece]


def _download_models(folder: Path, processors: Mapping[str, Any]) -> None:
    """Fetch the files that `folder` lacks or holds damaged, from where stanza would."""
    from stanza.resources import common

    release = os.environ.get("STANZA_RESOURCES_VERSION") or common.DEFAULT_RESOURCES_VERSION
    index_url = os.environ.get("STANZA_RESOURCES_URL") or common.DEFAULT_RESOURCES_URL
    index = _index(folder / "resources.json", f"{index_url}/resources_{release}.json")
    model_url = common.expand_model_url(index, os.environ.get("STANZA_MODEL_URL") or "default")
    models = common.maintain_processor_list(index, _LANGUAGE, None, dict(processors))
    models = common.add_dependencies(index, _LANGUAGE, models)
    for kind, package in common.flatten_processor_list(models):
        name, entry = f"{kind}/{package}.pt", index[_LANGUAGE][kind][package]
        path, checksums = folder / _LANGUAGE / name, (entry["md5"], entry.get("alternate_md5"))
        if path.is_file() and _md5(path.read_bytes()) in checksums:
            continue
        url = model_url.format(resources_version=release, lang=_LANGUAGE, filename=name)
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
    if not isinstance(index, dict) or _LANGUAGE not in index:
        raise ValueError("no English models are listed")
    return index


def _fetch(url: str) -> bytes:
    if (mirror := os.environ.get("HF_ENDPOINT")) and url.startswith(f"{_HUB}/"):
        url = mirror.rstrip("/") + url.removeprefix(_HUB)
    try:
        return fetch(url)
    except DownloadError as error:
        raise OSError(f"{url}: {error}") from error


def _md5(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()
