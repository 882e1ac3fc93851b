"""A user's records as documents, in one form whatever the format and the writer."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from datamodules.corpora.corpus import Split, Text
from datamodules.own.splits import SPLIT_NAMES, as_string
from datamodules.records.columns import (
    IDS,
    SUMMARIES,
    TEXTS,
    Column,
    Lists,
    Record,
    as_list,
    composed,
    has_several_sentences,
    id_of,
    is_flat,
    is_missing,
    summaries_in,
)
from datamodules.records.csv import check_whole
from datamodules.records.formats import read_records
from datamodules.records.source import WINDOWS_1252
from stas_core import UserError

_NONE = "none"  # for an id or split column that is there, but is not to be used
_SPLITS = ("split", "partition")

_PATIENCE = 1000  # JSON objects that may lack a key before the file is said to
_LETTER = re.compile(r"[^\W\d_]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_TEXT: dict[type, str] = {dict: "an object", list: "lists within lists"}
# How UTF-8 opens when it is read as Windows-1252. Not É or é, as in a sound `CAFÉ’S`.
_MISREAD = re.compile("[ÂÃÄÅÎÏÐÑâïð][^\x00-\x7f]")
_AS_LATIN_1 = {ord(character): byte for byte, character in WINDOWS_1252.items()}
_EXCELS_LONGEST = 32_767  # characters in a cell

# Not LaTeX's \nu or \text.
_ESCAPE = re.compile(r"\\[nt](?![a-z])|[.!?] ?\\n|\\u[0-9a-fA-F]{4}|\\x[0-9a-f]{2}")
_SAMPLED = 200  # characters of a summary, to judge its letters by


class Columns(NamedTuple):
    text: Column
    summary: Column
    id: Column
    split: Column


@dataclass(frozen=True)
class Options:
    """The `data.*` settings of the same names."""

    text_column: str | None = None
    summary_column: str | None = None
    id_column: str | None = None
    split_column: str | None = None
    summary_list: Lists = "auto"
    validation_share: float | None = None
    test_share: float | None = None

    def columns(self, split: Split | None) -> Columns:
        """For a file that is named for `split`. Training, and a blind test, have no summaries."""
        summary = self.summary_column
        return Columns(
            Column("text", (*TEXTS, "sentences"), _remedy("text"), self.text_column),
            Column(
                "summary",
                SUMMARIES,
                _remedy("summary"),
                summary,
                is_needed=split == "validation" or (split is None and summary is not None),
                takes_several=True,
            ),
            _optional("id", IDS, self.id_column, is_needed=True),
            _optional("split", _SPLITS, self.split_column, is_needed=split is None),
        )


class Row(NamedTuple):
    spot: str
    id: str | None
    split: Split | None
    text: Text  # empty if there is none
    summaries: list[Text]


class Tally:
    """What is counted while a corpus is read, as it can be judged only over the whole."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.firsts: dict[str, str] = {}  # where each thing was first seen

    def add(self, thing: str, place: str, count: int = 1) -> None:
        if count:
            self.counts[thing] += count
            self.firsts.setdefault(thing, place)

    def add_document(self, text: Text, summaries: list[Text], place: str) -> None:
        whole = as_string(text)
        every = [whole, *map(as_string, summaries)]
        self.add("escaped", place, any("\\" in each and _ESCAPE.search(each) for each in every))
        if summaries:
            start = every[1][:_SAMPLED]
            letters = sum(each.isascii() and each.isalpha() for each in start)
            self.add("summarized", place)
            self.add("several", place, len(summaries) > 1)
            self.add("longer summary", place, len(every[1]) > len(whole))
            self.add("not Latin", place, 2 * letters < sum(map(str.isalpha, start)))

    def add_list(self, role: str, items: Text, place: str) -> None:
        """Of a text or a summary, if it came as a list that is read as its sentences."""
        if isinstance(items, list):
            self.add(f"{role} items", place, len(items))
            self.add(f"long {role} items", place, sum(map(has_several_sentences, items)))
            self.add("one word", place, sum(" " not in item for item in items))

    def check_lists(self, *, may_be_references: bool) -> None:
        """Most items of the lists that were read as sentences must look like one."""
        counts = self.counts
        if 2 * counts["one word"] > counts["text items"] + counts["summary items"]:
            raise UserError(
                f"{self.firsts['one word']} is a list of single words, as are most in the corpus. "
                "Join the words into strings: a whole text, or one for each sentence."
            )
        if may_be_references and 2 * counts["long summary items"] > counts["summary items"]:
            raise UserError(
                f"{self.firsts['long summary items']} is a list, and most such items hold several "
                "sentences, so they could be the parts of one summary or several summaries. Set "
                "data.summary_list=sentences or data.summary_list=references."
            )


class RowReader:
    def __init__(self, options: Options, tally: Tally) -> None:
        self._options, self._tally = options, tally
        self.used: dict[str, list[str]] = {role: [] for role in Columns._fields}
        self.no_summaries: str | None = None  # the error, for when they are needed

    def rows(self, path: Path, split: Split | None) -> Iterator[Row]:
        columns = self._options.columns(split)
        found: dict[tuple[str, ...], list[list[str]]] = {}
        keys: dict[str, None] = {}  # of all the records so far, as a writer may omit nulls
        for number, record in enumerate(read_records(str(path), columns), 1):
            check_whole(record)
            if record.columns not in found:
                keys |= dict.fromkeys(record.columns)
                found[record.columns] = [c.find(record.columns, record.place) for c in columns]
            if number == _PATIENCE:
                columns.text.require(list(keys), str(path))
            yield self._row(record, split, *found[record.columns])
        if not found:
            raise UserError(f"{path} has no rows. Give it some documents, or export it again.")
        for role, column in columns._asdict().items():
            names = [*self.used[role], *column.require(list(keys), str(path))]
            self.used[role] = list(dict.fromkeys(names))
        if not self.used["summary"]:
            self.no_summaries = str(columns.summary.lack(list(keys), path.name))

    def _row(self, record: Record, split: Split | None, *names: list[str]) -> Row:
        text_name, summary_names, id_name, split_name = names
        text: Text = ""
        for name in text_name:
            text = self._text(record, name, _unboxed(_cell(record, name)))
            self._tally.add_list("text", text, f"{record.place}: '{name}'")
        summaries = [each for name in summary_names for each in self._summaries(record, name)]
        own_id = _id(record, id_name[0]) if id_name else None
        split = _split(record, split_name[0], split) if split_name else split
        return Row(record.spot, own_id, split, text, summaries)

    def _summaries(self, record: Record, name: str) -> list[Text]:
        cell, lists = _cell(record, name), self._options.summary_list
        each = summaries_in(cell if lists == "sentences" else _unboxed(cell), name, lists)
        # The scraper writes a summary as an object.
        each = [one["text"] if isinstance(one, dict) and "text" in one else one for one in each]
        summaries = list(filter(None, (self._text(record, name, one) for one in each)))
        if is_flat(cell) and len(cell) > 1:
            self._tally.counts["lists of references" if each[1:] else "lists of sentences"] += 1
            for summary in summaries:
                self._tally.add_list("summary", summary, f"{record.place}: '{name}'")
        return summaries

    def _text(self, record: Record, name: str, cell: Any) -> Text:
        if is_missing(cell):
            return ""
        parts = cell if isinstance(cell, list) else [cell]
        for part in (part for part in parts if part is not None):
            if not isinstance(part, str):
                kind = _NOT_TEXT.get(type(part))
                raise UserError(
                    f"{record.place}: '{name}' holds {kind or f'the value {part}'}, not text. "
                    "Give a string or a list of sentences, or name another column."
                )
            if _SURROGATE.search(part):
                raise UserError(
                    f"{record.place}: '{name}' holds half a surrogate pair, which is not valid "
                    "Unicode. Fix that \\u escape."
                )
            self._tally.counts["cut by Excel"] += len(part) == _EXCELS_LONGEST
        written = [part for part in parts if part]
        mended = list(map(_mended, written))
        self._tally.counts["encoded twice"] += mended != written
        lines = list(filter(None, map(_plain, mended)))
        if not any(map(_LETTER.search, lines)):
            return ""
        return lines if isinstance(cell, list) else lines[0]


def _optional(holds: str, usual: tuple[str, ...], given: str | None, is_needed: bool) -> Column:
    if given == _NONE:
        usual, given = (), None
    is_needed = is_needed and given is not None
    return Column(holds, usual, _remedy(holds), given, is_needed, is_ranked=holds == "id")


def _remedy(holds: str) -> str:
    return f"Name the {holds}'s column as data.{holds}_column=NAME."


def _cell(record: Record, name: str) -> Any:
    """A list that was once written to CSV stays a string in any format that it goes on to."""
    cell = record.value(name)
    return as_list(cell, f"{record.place}: '{name}'") if isinstance(cell, str) else cell


def _unboxed(cell: Any) -> Any:
    """R's jsonlite puts a whole text in a list, where it would count as one sentence."""
    if isinstance(cell, list) and len(cell) == 1 and isinstance(text := cell[0], str):
        return text if "\n" in text.strip() or has_several_sentences(text) else cell
    return cell


def _mended(text: str) -> str:
    """`it’s` from `itâ€™s`. ftfy does not serve: it leaves cells such as `ÃŽle` as they are."""
    with suppress(UnicodeError):
        while not text.isascii() and _MISREAD.search(text):
            text = text.translate(_AS_LATIN_1).encode("latin-1").decode()
    return text


def _plain(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\ufeff", "")
    return composed(text.replace("\xa0", " ")).strip()


def _id(record: Record, name: str) -> str | None:
    cell = record.cells[name]
    if cell != cell or is_missing(cell):
        return None
    own_id = id_of(cell)
    if own_id is None or _SURROGATE.search(own_id):
        raise UserError(
            f"{record.place}: '{name}' holds {ascii(cell)[:60]}, which is not a valid id. Name a "
            "column of strings or numbers as data.id_column=NAME, or set data.id_column=none."
        )
    return own_id


def _split(record: Record, name: str, files_split: Split | None) -> Split | None:
    cell = record.value(name)
    split = SPLIT_NAMES.get(str(cell).strip().lower())
    if files_split and split not in (None, files_split):
        raise UserError(
            f"{record.place}: '{name}' says {split}, and the file's name says {files_split}. "
            "Correct one of them, or set data.split_column=none to take the splits from the file "
            "names."
        )
    if not (files_split or split or is_missing(cell)):
        raise UserError(
            f"{record.place}: '{name}' holds {ascii(cell)[:60]}, which is not the name of a split. "
            "Write train, validation or test, or set data.split_column=none to draw seeded random "
            "splits."
        )
    return files_split or split
