"""Sentences to subword ids, cut to what the model reads."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import Any, Protocol

from datamodules.pretrained import load_pretrained
from stas_core import UserError

HASHING = "hashing"  # the encoder and tokenizer that need no download
_MAX_WORDS = 100
_ROBERTA_SPARE_ROW = "madeupword0000"  # id 50261: the authors mask sentences with it, not <mask>
_CODES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_BRACKETS = _CODES | {code.lower(): bracket for code, bracket in _CODES.items()}

Window = list[list[int]]  # the ids of each sentence that the model reads at once


@dataclass(frozen=True)
class Vocabulary:
    size: int
    start: int
    end: int
    mask: int


@dataclass(frozen=True)
class Limits:
    """How much of a document the model reads. The other sentences are never candidates."""

    sentence_tokens: int = 55
    sentences: int = 30
    document_tokens: int = 512

    def for_ranking(self) -> "Limits":
        """The authors' ranking code keeps one token fewer a sentence than their training code."""
        return Limits(self.sentence_tokens - 1, self.sentences, self.document_tokens)


@dataclass(frozen=True)
class Reader:
    """How sentences become a model's input."""

    encoder: str  # a Hugging Face name, a folder, or HASHING
    encoder_layers: int | None  # None: all
    frozen: bool
    limits: Limits

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Reader":
        return replace(cls(**values), limits=Limits(**values["limits"]))


class Tokenizer(Protocol):
    vocabulary: Vocabulary

    def encode(self, sentences: list[str]) -> list[list[int]]:
        """Ids without start and end markers."""


class _HashingTokenizer:
    vocabulary = Vocabulary(size=4096, start=0, end=1, mask=2)

    def encode(self, sentences: list[str]) -> list[list[int]]:
        buckets = self.vocabulary.size - 3
        words = (re.findall(r"\w+|[^\w\s]", sentence.lower()) for sentence in sentences)
        return [[3 + zlib.crc32(word.encode()) % buckets for word in each] for each in words]


class _PretrainedTokenizer:
    def __init__(self, name: str) -> None:
        self._tokenizer = tokenizer = load_pretrained("AutoTokenizer", name)
        mask = tokenizer.get_vocab().get(_ROBERTA_SPARE_ROW, tokenizer.mask_token_id)
        start, end = tokenizer.cls_token_id, tokenizer.sep_token_id
        if None in (start, end, mask):
            raise UserError(
                f"the encoder '{name}' has no start, end or mask token. "
                "Give one of BERT's or RoBERTa's kind as model.encoder."
            )
        self.vocabulary = Vocabulary(len(tokenizer), start, end, mask)

    def encode(self, sentences: list[str]) -> list[list[int]]:
        # An article that spells out "</s>" must not end a sentence with it.
        return self._tokenizer(
            sentences,
            add_special_tokens=False,
            split_special_tokens=True,
            return_attention_mask=False,
            verbose=False,
        )["input_ids"]


@cache
def load_tokenizer(name: str) -> Tokenizer:
    return _HashingTokenizer() if name == HASHING else _PretrainedTokenizer(name)


def sentence_ids(sentences: Sequence[str], tokenizer: Tokenizer, cap: int) -> list[list[int]]:
    """`<s>`, at most `cap` subwords and `</s>` for each sentence."""
    texts = [
        " ".join(_BRACKETS.get(word, word) for word in sentence.split()[:_MAX_WORDS])
        for sentence in sentences
    ]
    start, end = tokenizer.vocabulary.start, tokenizer.vocabulary.end
    return [[start, *ids[:cap], end] for ids in tokenizer.encode(texts)]


def document_windows(
    documents: Sequence[Sequence[str]], tokenizer: Tokenizer, limits: Limits, *, whole: bool
) -> list[list[Window]]:
    """Each document's first window, which is all that the authors read, or else all its windows."""
    read = [sentences if whole else sentences[: limits.sentences] for sentences in documents]
    flat = iter(sentence_ids([s for each in read for s in each], tokenizer, limits.sentence_tokens))
    windows = (_windows(list(islice(flat, len(each))), limits) for each in read)
    return [list(islice(each, None if whole else 1)) for each in windows]


def _windows(sentences: list[list[int]], limits: Limits) -> Iterator[Window]:
    """Runs of whole sentences. The first that does not fit ends a window."""
    window: Window = []
    tokens = 0
    for ids in sentences:
        if len(window) == limits.sentences or tokens + len(ids) > limits.document_tokens:
            yield window
            window, tokens = [], 0
        window.append(ids)
        tokens += len(ids)
    yield window
