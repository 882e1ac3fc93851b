"""Sentence splitting by stanza's neural tokenizer."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from datamodules.text.stanza_download import LANGUAGE, PROCESSORS, download_models
from stas_core import UserError
from stas_core.files import user_path

_BATCH_CHARACTERS = 500_000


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
    # A missing or damaged file surfaces as almost any exception, from torch, json or stanza.
    try:
        return _load(folder, processors, options)
    except Exception:
        try:
            download_models(folder, processors)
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
        LANGUAGE,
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
