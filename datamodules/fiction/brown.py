"""The Brown Corpus as NLTK packs it: `word/tag` files, in a folder or a zip."""

import os
import re
import sys
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import xxhash

from stas_core import UserError
from stas_core.files import user_path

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


def brown_digest(path: Path) -> tuple[str, int]:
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
