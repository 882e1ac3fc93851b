"""How often each lemma occurs in English: by the Brown Corpus, or else by wordfreq's list."""

from collections import defaultdict
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from datamodules.fiction.brown import brown_digest, brown_words, find_brown
from datamodules.fiction.hanta import hanta_tagger
from datamodules.fiction.tagging import tagger, text_identity, tokenise
from stas_core.document import English
from stas_core.store import Entry, Store

_VERSION = 1  # raise it with any change to the counting
_BROWN_SAMPLES = 500
_BROWN_WORDS = 1_000_000
_SUFFIX_TAGS = {"ing": "VVG", "ed": "VVD", "ss": "NN1", "us": "NN1", "is": "NN1", "s": "NN2"}


def english_entry(store: Store, brown: Path | None, text: str) -> Entry:
    """Where `load_english` keeps its result. Nothing is built; `recipe["source"]` is its name."""
    return _entry(store, find_brown(brown), text)


def load_english(store: Store, brown: Path | None, text: str) -> English:
    """From the Brown Corpus at `brown`. With None, from NLTK's copy of it, or else wordfreq."""
    path = find_brown(brown)
    entry = _entry(store, path, text)
    counts = entry.value(lambda: _count(brown_words(path) if path else _wordfreq_words(), text))
    return English(entry.recipe["source"], counts, sum(counts.values()))


def _entry(store: Store, path: Path | None, text: str) -> Entry:
    content: Any
    if path is None:
        content = {name: version(name) for name in ("wordfreq", "HanTa")}
        source = f"wordfreq {content['wordfreq']}"
    else:
        content, samples = brown_digest(path)
        part = "" if samples == _BROWN_SAMPLES else f"{samples} of the {_BROWN_SAMPLES} texts of "
        source = f"{part}the Brown Corpus"
    return store.entry(
        "english", version=_VERSION, source=source, content=content, text=text_identity(text)
    )


def _count(words: Mapping[tuple[str, str], float], text: str) -> dict[str, int]:
    counts: dict[str, float] = defaultdict(float)
    for lemma, count in zip(tagger(text).lemmas(list(words)), words.values(), strict=True):
        counts[lemma] += count
    return {lemma: round(count) for lemma, count in sorted(counts.items()) if round(count)}


def _wordfreq_words() -> dict[tuple[str, str], float]:
    """Expected counts in a corpus of Brown's size, each shared among the word's likely tags."""
    from wordfreq import get_frequency_dict

    expected: dict[str, float] = defaultdict(float)
    for item, frequency in get_frequency_dict("en").items():
        # Rarer forms add too little to a lemma, and wordfreq writes most numbers as zeros.
        if frequency * _BROWN_WORDS >= 0.25 and item[0].isalpha():
            for word in tokenise(item) if "'" in item or item == "cannot" else [item]:
                expected[word] += frequency * _BROWN_WORDS
    return {
        (word, tag): count * share
        for word, count in expected.items()
        for tag, share in (hanta_tagger().readings(word) or {_guess_tag(word): 1.0}).items()
    }


def _guess_tag(word: str) -> str:
    return next((tag for suffix, tag in _SUFFIX_TAGS.items() if word.endswith(suffix)), "NN1")
