"""How often each lemma occurs in English: by the Brown Corpus, or else by wordfreq's list.

The Brown Corpus is read as NLTK packs it: `word/tag` files, in a folder or a zip.
"""

import os
import re
import sys
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import xxhash

from datamodules.fiction.tagging import hanta_tagger, tagger, text_identity, tokenise
from stas_core import UserError
from stas_core.document import English
from stas_core.files import user_path
from stas_core.store import Entry, Store

_VERSION = 1  # raise it with any change to the counting
_BROWN_SAMPLES = 500
_BROWN_WORDS = 1_000_000
_SUFFIX_TAGS = {"ing": "VVG", "ed": "VVD", "ss": "NN1", "us": "NN1", "is": "NN1", "s": "NN2"}

_SAMPLE = re.compile(r"c[a-r]\d\d")
_PLACES = ("", "brown", "brown.zip", "corpora/brown", "corpora/brown.zip")
_NLTK_FOLDERS = ("nltk_data", "share/nltk_data", "lib/nltk_data")
_REMEDY = "Set data.brown to NLTK's brown.zip or the folder that it unpacks to, or leave it unset."
# Brown's tags as CLAWS5's, which the taggers lemmatise by.
_CLAWS = {
    "nn": "NN1", "nns": "NN2", "nr": "NN1", "nrs": "NN2", "np": "NP0", "nps": "NP0",
    "vb": "VVB", "vbd": "VVD", "vbg": "VVG", "vbn": "VVN", "vbz": "VVZ", "md": "VM0",
    "jj": "AJ0", "jjs": "AJ0", "jjr": "AJC", "jjt": "AJS", "*": "XX0",
}  # fmt: skip
_AUXILIARIES = {"be": "VBB", "hv": "VHB", "do": "VDB"}
_CLITIC = re.compile(r"(?<=\w)(?:n't|'(?:s|m|d|re|ve|ll)?)$|(?<=^can)not$")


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
        content, samples = _brown_digest(path)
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


def find_brown(given: Path | None) -> Path | None:
    """The folder of samples or the zip: at `given`, or else wherever NLTK would look."""
    if given is None:
        return next(filter(None, (_locate(root / "corpora") for root in _nltk_roots())), None)
    path = user_path(given)
    if not path.exists():
        raise UserError(f"{path} does not exist. {_REMEDY}")
    if found := _locate(path):
        return found
    raise UserError(
        f"{path} does not hold the Brown Corpus, whose files have names like ca01. {_REMEDY}"
    )


def _brown_digest(path: Path) -> tuple[str, int]:
    """A name for the content, however it is packed, and the number of samples."""
    digest, count = xxhash.xxh3_128(), 0
    for _, content in _samples(path):
        digest.update(content)
        count += 1
    return digest.hexdigest(), count


def brown_words(path: Path) -> Counter[tuple[str, str]]:
    """How often each lower-case word has each CLAWS5 tag. Clitics are words; punctuation is not."""
    items: Counter[str] = Counter()
    for name, content in _samples(path):
        found = content.decode("latin-1").lower().split()
        if 2 * sum("/" in item for item in found) <= len(found):
            raise UserError(f"{path}: {name} is not made of word/tag pairs. {_REMEDY}")
        items.update(found)
    words: Counter[tuple[str, str]] = Counter()
    for item, count in items.items():
        word, _, tag = item.rpartition("/")
        if any(map(str.isalnum, word)):
            for part in _parts(word, tag):
                words[part] += count
    return words


def _parts(word: str, tag: str) -> Iterator[tuple[str, str]]:
    head, _, tail = re.sub(r"^fw-|-(?:tl|hl|nc)", "", tag).partition("+")
    if (tail or head[-1:] in "$*") and (clitic := _CLITIC.search(word)):
        word = word[: clitic.start()]
        if clitic[0] != "'":
            yield clitic[0], _claws(tail or head[-1:])
    yield word, _claws(head.rstrip("$*") or head)


def _claws(tag: str) -> str:
    return _CLAWS.get(tag) or _AUXILIARIES.get(tag[:2], "UNC")


def _locate(path: Path) -> Path | None:
    for place in (path / name for name in _PLACES):
        if place.is_dir() and any(_SAMPLE.fullmatch(each.name) for each in place.iterdir()):
            return place
        if place.is_file() and next(_samples(place), None):
            return place
    return None


def _samples(path: Path) -> Iterator[tuple[str, bytes]]:
    if path.is_dir():
        files = sorted(each for each in path.iterdir() if _SAMPLE.fullmatch(each.name))
        yield from ((file.name, file.read_bytes()) for file in files)
        return
    try:
        with zipfile.ZipFile(path) as archive:
            for name in sorted(archive.namelist()):
                if _SAMPLE.fullmatch(name.rpartition("/")[2]):
                    yield name, archive.read(name)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise UserError(f"{path} is not a zip file that can be read. {_REMEDY}") from None


def _nltk_roots() -> list[Path]:
    """The search path of `nltk.data`, which takes a second to import."""
    roots = [user_path(each) for each in os.environ.get("NLTK_DATA", "").split(os.pathsep) if each]
    roots += [user_path("~/nltk_data"), *(Path(sys.prefix, name) for name in _NLTK_FOLDERS)]
    if sys.platform == "win32":
        bases = [os.environ.get("APPDATA", "C:\\"), "C:\\", "D:\\", "E:\\"]
    else:
        bases = ["/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib"]
    return roots + [Path(base, "nltk_data") for base in bases]
