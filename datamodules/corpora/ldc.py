"""The New York Times corpus as the LDC released it (LDC2008T19), split by date and filtered.

A month is `YYYY/MM.tgz`, or the folder unpacked from it, and holds a NITF XML file for each
article, which is read as in Paulus et al. (2018). Each month is read once, into a cache entry: a
row for every article that counts towards the split, and a compressed copy of those that are kept.
"""

import gzip
import json
import os
import re
import tarfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import xxhash
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, fromstring

from datamodules.corpora.corpus import SPLITS, Article, Corpus, Split
from stas_core import UserError
from stas_core.console import notice, progress
from stas_core.files import read_json, write_json
from stas_core.store import Store

_VERSION = 2  # raise it with any change to the reading of a file, to the filter or to the copy
_INDEX, _COPY, _SKIPPED = "index.npy", "articles.zlib", "skipped.json"
# `start` and `size` place an article in the copy. One that was filtered out has size 0.
_ROW = np.dtype([("date", "i8"), ("id", "i8"), ("start", "i8"), ("size", "i4"), ("hash", "<u8")])
_FEWEST_WORDS, _FIRST_YEAR = 50, 1996
_MOST_SKIPPED = 10  # files of a month. More than that is a damaged copy
_PAPER_SPLIT = (589_284, 32_736, 32_739)

_YEAR = re.compile(r"(19|20)[0-9]{2}")
_MONTH = re.compile(r"(?P<month>0[1-9]|1[0-2])(?P<archive>\.tgz|\.tar\.gz)?")
_LARGEST_FILE = 1 << 25  # bytes, so that one member cannot fill the memory

_MARK = re.compile(r"\([LMS]\)", re.IGNORECASE)
_TAG = re.compile(
    r"(?:^|[;:]) *(?:photo|graph|chart|map|table|drawing|listing|interview)s?\.? *(?=[;:]|$)",
    re.IGNORECASE,
)
_ID = re.compile(r"[0-9]{1,18}")
_DATE = re.compile(r"[0-9]{8}T[0-9]{6}")


class _NotNitf(Exception):
    """Says what is wrong with a file, to follow its name."""


class DatedArticle(NamedTuple):
    date: int  # YYYYMMDDhhmmss
    article: Article


class LdcCorpus(Corpus):
    layout = "ldc"

    def __init__(self, folder: Path, months: Sequence[Path], store: Store) -> None:
        super().__init__(folder)
        self._months = [month for month in months if int(month.parent.name) >= _FIRST_YEAR]
        self._store = store
        if not self._months:
            raise UserError(
                f"{folder} has no year from {_FIRST_YEAR} on, and earlier articles are not used. "
                "Give the whole release."
            )

    def has(self, split: Split) -> bool:
        return len(self._splits[split][0]) > 0

    def _read(self, split: Split) -> Iterator[Article]:
        for month, rows in groupby(zip(*self._splits[split], strict=True), lambda pair: pair[0]):
            with (self._copies[month] / _COPY).open("rb") as file:
                for _, row in rows:
                    file.seek(row["start"])
                    yield Article(*json.loads(zlib.decompress(file.read(row["size"]))))

    def _digests(self, split: Split) -> list[str]:
        _, rows = self._splits[split]
        return [xxhash.xxh3_128_hexdigest(rows["hash"].tobytes())]

    def _expected(self, split: Split) -> str:
        return (
            "the rest of the release (no article in that part of the dates has a headline, a body "
            f"and an abstract of {_FEWEST_WORDS} words)"
        )

    @cached_property
    def _copies(self) -> list[Path]:
        entries = [
            self._store.entry("nyt-months", version=_VERSION, files=_month_state(month))
            for month in progress(self._months, "Looking for changes in NYT", unit="month")
        ]
        unread = [
            pair for pair in zip(self._months, entries, strict=True) if not pair[1].is_ready()
        ]
        for month, entry in progress(unread, "Reading the NYT release, once", unit="month"):
            entry.ensure(partial(_copy, month))
        if skipped := [each for entry in entries for each in read_json(entry.path / _SKIPPED)]:
            notice(
                f"Skipped NYT files that cannot be read: {len(skipped):,}. The first is "
                f"{skipped[0]}. The boundaries between splits may shift by up to that many "
                "articles."
            )
        return [entry.path for entry in entries]

    @cached_property
    def _splits(self) -> dict[Split, tuple[np.ndarray, np.ndarray]]:
        """For each split, its articles' months and their rows."""
        indexes = [np.load(folder / _INDEX) for folder in self._copies]
        rows = np.concatenate(indexes)
        months = np.repeat(np.arange(len(indexes)), [len(index) for index in indexes])
        _, by_id = np.unique(rows["id"], return_index=True)  # the first copy of each
        by_date = by_id[np.argsort(rows["date"][by_id], kind="stable")]
        parts = np.split(by_date, split_ends(len(by_date)))
        kept = (part[rows["size"][part] > 0] for part in parts)
        return {split: (months[i], rows[i]) for split, i in zip(SPLITS, kept, strict=True)}


def split_ends(articles: int) -> tuple[int, int]:
    """Where training and validation end. No rounding of 90/5/5 gives the paper's counts."""
    train, validation, _ = _PAPER_SPLIT
    share = articles / sum(_PAPER_SPLIT)
    return round(share * train), round(share * (train + validation))


def _copy(month: Path, folder: Path) -> None:
    rows, skipped = [], list[str]()
    with (folder / _COPY).open("wb") as file:
        for date, article in month_articles(month, skipped):
            is_kept = len(article.highlights.split()) >= _FEWEST_WORDS
            record = json.dumps(article[:3]).encode() if is_kept else b""
            start, size = file.tell(), file.write(zlib.compress(record)) if is_kept else 0
            rows.append((date, int(article.id), start, size, xxhash.xxh3_64_intdigest(record)))
    np.save(folder / _INDEX, np.array(rows, _ROW))
    write_json(folder / _SKIPPED, skipped)


def find_months(folder: Path) -> list[Path]:
    """In order of time. An archive is preferred to its folder, which may be half unpacked."""
    months: dict[tuple[str, str], Path] = {}
    years = (path for path in folder.iterdir() if _YEAR.fullmatch(path.name) and path.is_dir())
    for year in sorted(years):
        for path in sorted(year.iterdir()):  # so an archive comes after its folder
            if (name := _MONTH.fullmatch(path.name)) and (name["archive"] or path.is_dir()):
                months[year.name, name["month"]] = path
    return list(months.values())


def _month_state(month: Path) -> str:
    """A digest of its files' names, sizes and modification times. No file is opened."""
    digest = xxhash.xxh3_128()
    try:
        files = _xml_files(str(month)) if month.is_dir() else [str(month)]
        start = len(str(month)) - len(f"YYYY/{month.name}")
        for file in files:
            status = os.stat(file)  # noqa: PTH116 (making a Path costs more than the call)
            digest.update(os.fsencode(f"{file[start:]} {status.st_size} {status.st_mtime_ns}\n"))
    except OSError as error:
        raise UserError(
            f"{error.filename} cannot be read ({error.strerror}). Copy it again."
        ) from None
    return digest.hexdigest()


def month_articles(month: Path, skipped: list[str]) -> Iterator[DatedArticle]:
    """Those with a headline, an abstract and a body. Each bad file is described in `skipped`."""
    is_unpacked, is_any_sound = month.is_dir(), False
    for name, xml in _unpacked(month) if is_unpacked else _members(month):
        try:
            if len(xml) > _LARGEST_FILE:
                raise _NotNitf(f"is over {_LARGEST_FILE >> 20} MB, too large for an article")
            dated, is_any_sound = read_nitf(xml), True
        except _NotNitf as fault:
            skipped.append(
                f"{name}, which {fault}"
                if is_unpacked
                else f"{month}'s member {name}, which {fault}"
            )
        else:
            yield from filter(None, [dated])
    if len(skipped) > _MOST_SKIPPED or (skipped and not is_any_sound):
        raise UserError(
            f"{month} has too many files that cannot be read ({len(skipped):,}), such as "
            f"{skipped[0]}. Copy that month again from the release."
        )


def _unpacked(month: Path) -> Iterator[tuple[str, bytes]]:
    for name in _xml_files(str(month)):
        with Path(name).open("rb") as file:
            size = min(os.fstat(file.fileno()).st_size, _LARGEST_FILE + 1)
            yield name, file.read(size)


def _members(archive: Path) -> Iterator[tuple[str, bytes]]:
    place = "at its start"
    try:
        with gzip.open(archive) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            for member in tar:
                place = f"at or after its member {member.name}"
                is_article = member.isfile() and _is_article(PurePosixPath(member.name).name)
                if is_article and (file := tar.extractfile(member)):
                    yield member.name, file.read(min(member.size, _LARGEST_FILE + 1))
            # tarfile takes a bad header for the end. Only gzip's closing checksum tells them apart.
            while stream.read(1 << 20):
                pass
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise UserError(
            f"{archive} is truncated or damaged {place} ({error}). Copy it again from the release."
        ) from None


def _xml_files(folder: str) -> Iterator[str]:
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    for entry in entries:
        if _is_article(entry.name):
            yield entry.path
        elif not entry.name.startswith(".") and entry.is_dir():
            yield from _xml_files(entry.path)


def _is_article(name: str) -> bool:
    return name.endswith(".xml") and not name.startswith(".")  # macOS leaves ._ twins


def read_nitf(xml: bytes) -> DatedArticle | None:
    """None if it lacks a headline, an abstract or a body. Its text has one paragraph a line."""
    root = _parse(xml)
    has_headline = root.find("body/body.head/hedline") is not None  # whichever lines it holds
    abstract = _texts(root.iterfind("body/body.head/abstract/p"))
    body = _texts(root.iterfind("body/body.content/block[@class='full_text']/p"))
    if not (has_headline and abstract and body):
        return None
    own_id = _attribute(root, "head/docdata/doc-id", "id-string", _ID)
    date = _attribute(root, "head/pubdata", "date.publication", _DATE)
    article = Article(own_id, "\n".join(body), "\n".join(summary_lines(";".join(abstract))))
    return DatedArticle(int(date.replace("T", "")), article)


def summary_lines(abstract: str) -> list[str]:
    """Divided at semicolons, less the marks of length and the tags that name illustrations."""
    plain = _TAG.sub("", " ".join(_MARK.sub(" ", abstract).split()))
    return [line for part in plain.split(";") if (line := part.strip())]


def _parse(xml: bytes) -> Element:
    try:
        root: Element = fromstring(xml)  # the DTD that a DOCTYPE names is never opened
    except DefusedXmlException:
        raise _NotNitf("declares an XML entity, and entities are never resolved") from None
    except (ParseError, LookupError, ValueError) as error:  # the last two: an unknown encoding
        raise _NotNitf(f"is not valid XML ({error})") from None
    if root.tag != "nitf":
        raise _NotNitf(f"is not NITF: it opens with <{root.tag[:40]}>")
    return root


def _texts(elements: Iterable[Element]) -> list[str]:
    return [" ".join(words) for each in elements if (words := "".join(each.itertext()).split())]


def _attribute(root: Element, path: str, name: str, form: re.Pattern[str]) -> str:
    element = root.find(path)
    value = "" if element is None else element.get(name, "")
    if not form.fullmatch(value):
        raise _NotNitf(f"has no valid {name} in {path}")
    return value
