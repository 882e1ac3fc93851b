"""The LDC's files, a month at a time: `YYYY/MM.tgz`, or the folder `YYYY/MM` unpacked from it."""

import gzip
import os
import re
import tarfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import xxhash

from datamodules.corpora.nitf import DatedArticle, NotNitf, read_nitf
from stas_core import UserError

_YEAR = re.compile(r"(19|20)[0-9]{2}")
_MONTH = re.compile(r"(?P<month>0[1-9]|1[0-2])(?P<archive>\.tgz|\.tar\.gz)?")
_LARGEST_FILE = 1 << 25  # bytes, so that one member cannot fill the memory


def find_months(folder: Path) -> list[Path]:
    """In order of time. An archive is preferred to its folder, which may be half unpacked."""
    months: dict[tuple[str, str], Path] = {}
    years = (path for path in folder.iterdir() if _YEAR.fullmatch(path.name) and path.is_dir())
    for year in sorted(years):
        for path in sorted(year.iterdir()):  # so an archive comes after its folder
            if (name := _MONTH.fullmatch(path.name)) and (name["archive"] or path.is_dir()):
                months[year.name, name["month"]] = path
    return list(months.values())


def month_state(month: Path) -> str:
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


def month_articles(month: Path) -> Iterator[DatedArticle]:
    """Those with a headline, an abstract and a body.

    A bad file is an error and not a skip, because one article fewer moves the splits' ends.
    """
    is_unpacked = month.is_dir()
    for name, xml in _unpacked(month) if is_unpacked else _members(month):
        try:
            if len(xml) > _LARGEST_FILE:
                raise NotNitf(f"is over {_LARGEST_FILE >> 20} MB, too large for an article")
            if (dated := read_nitf(xml)) is not None:
                yield dated
        except NotNitf as fault:
            if is_unpacked:
                raise UserError(f"{name} {fault}. Unpack it again, mend it or remove it.") from None
            raise UserError(
                f"{month}: its member {name} {fault}. Copy the archive again, or put its unpacked "
                "folder in its place and mend or remove that file."
            ) from None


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
