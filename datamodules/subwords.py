"""Sentences to subword ids, cut to what a model reads, and the form of text that it expects."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

from stas_core import Document, UserError
from stas_core.files import file_digest, user_path

HASHING = "hashing"  # the encoder and tokenizer that need no download
PIECES = 58  # that a fine-tuned sentence encoder reads, which makes 60 with the two markers
NO_LIMIT = 2**31 - 1
_MAX_WORDS = 100
_ROBERTA_SPARE_ROW = "madeupword0000"  # id 50261: the authors mask sentences with it, not <mask>
_CODES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_BRACKETS = _CODES | {code.lower(): bracket for code, bracket in _CODES.items()}
Window = list[list[int]]  # the ids of each sentence that the model reads at once
_DOCUMENTS_READ = 200


def load_pretrained(auto_class: str, name: str, **options: Any) -> Any:
    """Call `transformers.<auto_class>.from_pretrained`, with no network if `name` is cached."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    loader = getattr(transformers, auto_class)
    for local_files_only in (True, False):
        try:
            loaded = loader.from_pretrained(name, local_files_only=local_files_only, **options)
        except (OSError, ValueError) as error:
            cause = str(error).strip().splitlines()[0]
            continue
        # With a configuration but no vocabulary on disk, transformers makes an empty tokenizer.
        if auto_class != "AutoTokenizer" or len(loaded) > len(loaded.all_special_ids):
            return loaded
        cause = "it has no vocabulary."
    raise UserError(
        f"cannot load the encoder '{name}': {cause} Check the name and the network, or give a "
        "folder as model.encoder. With profile=quick or profile=laptop, model.encoder=hashing "
        "needs no download."
    )


def pretrained_identity(name: str) -> str | dict[str, str]:
    """What stands for an encoder in a fingerprint: its name, or a folder's contents."""
    if not Path(name).is_dir():
        return name
    return {path.name: file_digest(path) for path in Path(name).iterdir() if path.is_file()}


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


def with_brackets(sentence: str, words: int | None = None) -> str:
    """Its first `words`, with PTB's codes turned back into brackets."""
    return " ".join(_BRACKETS.get(word, word) for word in sentence.split()[:words])


def sentence_ids(sentences: Sequence[str], tokenizer: Tokenizer, cap: int) -> list[list[int]]:
    """`<s>`, at most `cap` subwords and `</s>` for each sentence."""
    texts = [with_brackets(sentence, _MAX_WORDS) for sentence in sentences]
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


@dataclass(frozen=True)
class TextForm:
    tokenised: bool  # it has spaces round its punctuation, whoever put them there
    lower_cased: bool

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "TextForm":
        text = " ".join(" ".join(each.sentences) for each in documents[:_DOCUMENTS_READ])
        spaced, attached = (len(re.findall(mark, text)) for mark in (r" [,.]( |$)", r"\w[,.]( |$)"))
        return cls(spaced > attached, re.sub(r"-[LR][RSC]B-", "", text).islower())

    def __str__(self) -> str:
        case = "lower-cased" if self.lower_cased else "cased"
        return f"{case}, {'tokenised' if self.tokenised else 'untokenised'}"


def encoder_place(name: str) -> str:
    """A folder's full path, or else the name as it is."""
    folder = user_path(name)
    return str(folder.resolve()) if folder.is_dir() else name
