"""A user's stories as records, and what must be said of a user's stories in any layout."""

from contextlib import suppress
from typing import Any

from datamodules.corpora.corpus import SPLITS, Split, Text
from datamodules.fiction.corpus import FictionCorpus, RawStory
from datamodules.fiction.jsonl import SQUALITY
from datamodules.overlaps import overlaps, text_key
from datamodules.own import OwnSplits
from stas_core import UserError
from stas_core.store import Store


class OwnStories(OwnSplits, FictionCorpus):
    """Stories are always cleaned and split here, so each item of a list is a paragraph."""

    usual_shares = (0.2, 0.4)  # as in SQuALITY

    def _read(self, split: Split) -> list[RawStory]:
        return [
            RawStory(name, _paragraphs(text), tuple(map(_paragraphs, summaries)))
            for name, (text, summaries) in self._documents(split)
        ]


def origin_of(corpus: FictionCorpus, store: Store) -> dict[str, Any]:
    """Nothing for SQuALITY and the bundled stories."""
    if isinstance(corpus, OwnSplits):
        return corpus.record()
    if corpus.is_sample or corpus.name == SQUALITY:
        return {}
    splits = list(filter(corpus.has, SPLITS))

    def shared() -> list[dict[str, Any]]:
        members = {}
        for split in splits:
            with suppress(UserError):  # which is raised if a run reads that split
                stories = corpus.stories(split)
                members[split] = [(text_key(s.text), s.id) for s in stories if s.text.strip()]
        return overlaps(members)

    entry = store.entry("overlaps", version=2, splits=list(map(corpus.fingerprint, splits)))
    return {"overlaps": entry.value(shared)}


def _paragraphs(text: Text) -> str:
    return text if isinstance(text, str) else "\n\n".join(text)
