"""The comparison systems' vocabularies, of words or of subword pieces. Loads without torch."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from datamodules.subwords import with_brackets

SPECIALS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[unused0]", "[unused1]", "[unused2]")
PAD, UNKNOWN, CLS, SEP, START, STOP, BREAK = range(len(SPECIALS))  # in one that is learned here

_WORD = re.compile(r"-[lr][rsc]b-|\w+n't|\w+(?:[-.,:/]\w+)*|['’]s\b|``|''|--|\.\.\.|\S", re.I)
_ENDS = frozenset(".!?")
_CLOSING = frozenset(["'", "''", '"', "’", "”", ")"])
_LOOSE = re.compile(r" (?=[,.;:!?%)](?:\s|$)|['’]s\b)|(?<=[($£]) ")
_SPACE = "▁"


def words_of(sentences: Iterable[str], lower: bool) -> list[str]:
    text = " ".join(sentences)
    return _WORD.findall(text.lower() if lower else text)


def with_stops(sentences: Iterable[str]) -> list[str]:
    """A summary's bullet points become sentences, so that a model learns where one ends."""
    return [s if s.rstrip("'\"’”) ")[-1:] in _ENDS else f"{s} ." for s in sentences]


def as_sentences(words: Sequence[str]) -> list[str]:
    """Generated words, broken after each full stop and its closing marks."""
    sentences, has_ended = [list[str]()], False
    for word in words:
        if has_ended and word not in _CLOSING and word not in _ENDS:
            sentences.append([])
        has_ended = word in _ENDS or (has_ended and word in _CLOSING)
        sentences[-1].append(word)
    return [tidied(" ".join(each)) for each in sentences if each]


def tidied(text: str) -> str:
    """Without the spaces that tokenising put round punctuation. ROUGE reads it the same."""
    return _LOOSE.sub("", text)


class Words:
    """Ids run up to `size`, of which a small corpus may leave some unused."""

    def __init__(self, words: Sequence[str], size: int) -> None:
        self.words, self.size = [*SPECIALS, *words], size
        self._ids = {word: i for i, word in enumerate(words, len(SPECIALS))}

    @staticmethod
    def commonest(texts: Iterable[Sequence[str]], size: int) -> list[str]:
        counts = Counter(chain.from_iterable(texts))
        return [word for word, _ in counts.most_common(size - len(SPECIALS))]

    @property
    def unwritten(self) -> list[int]:
        """The ids that stand for no word, but for STOP."""
        return [PAD, UNKNOWN, CLS, SEP, START, BREAK, *range(len(self.words), self.size)]

    def unknown(self, source: Iterable[str]) -> list[str]:
        """A document's own words, whose ids follow the vocabulary's."""
        return [word for word in dict.fromkeys(source) if word not in self._ids]

    def encode(self, words: Iterable[str], own: Sequence[str] = ()) -> list[int]:
        more = {word: i for i, word in enumerate(own, self.size)}
        return [self._ids.get(word) or more.get(word, UNKNOWN) for word in words]

    def decode(self, ids: Iterable[int], own: Sequence[str]) -> list[str]:
        return [self.words[i] if i < self.size else own[i - self.size] for i in ids if i != STOP]


class Pieces:
    """BERT's WordPiece, or byte-pair pieces that were learned here. Both have BERT's specials."""

    def __init__(self, stored: str) -> None:
        self._tokenizer = tokenizer = Tokenizer.from_str(stored)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # an article that spells out [SEP] ends nothing
        self.size: int = tokenizer.get_vocab_size()
        self.specials: list[Any] = [tokenizer.token_to_id(each) for each in SPECIALS]  # or None
        self._is_wordpiece = isinstance(tokenizer.model, models.WordPiece)

    @staticmethod
    def learned(sentences: Iterable[str], size: int) -> str:
        """As SentencePiece does, it marks a word's first piece. The result is for `Pieces`."""
        tokenizer = Tokenizer(models.BPE(unk_token=SPECIALS[UNKNOWN]))
        tokenizer.normalizer = normalizers.NFKC()
        tokenizer.pre_tokenizer, tokenizer.decoder = (
            pre_tokenizers.Metaspace(),
            decoders.Metaspace(),
        )
        trainer = trainers.BpeTrainer(
            vocab_size=size, special_tokens=list(SPECIALS), show_progress=False
        )
        tokenizer.train_from_iterator(map(_spaced, sentences), trainer)
        return tokenizer.to_str()

    def encode(self, sentences: Iterable[str]) -> list[list[int]]:
        prepare = with_brackets if self._is_wordpiece else _spaced
        return [self._tokenizer.encode(prepare(s), add_special_tokens=False).ids for s in sentences]

    def decode(self, ids: Sequence[int]) -> list[str]:
        """As words."""
        return self._tokenizer.decode(list(ids)).removeprefix("##").split()

    def starts_word(self) -> list[bool]:
        pieces = (self._tokenizer.id_to_token(i) or _SPACE for i in range(self.size))
        return [not p.startswith("##") if self._is_wordpiece else p[0] == _SPACE for p in pieces]


def _spaced(sentence: str) -> str:
    return " ".join(words_of([with_brackets(sentence)], lower=False))
