"""A user's files as splits, with notes for the results on how they were read.

The files are parsed once, into a copy in the cache. Later runs only check their digests.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import xxhash

from datamodules.corpora.corpus import SPLITS, Article, Corpus, Split, Splits, Text, content_digest
from datamodules.own.rows import Options, RowReader, Tally
from datamodules.own.splits import (
    BySplit,
    Files,
    Item,
    as_string,
    by_id,
    check_ids,
    draw_missing,
    find_files,
    given_splits,
    overlaps,
    text_key,
)
from stas_core import UserError
from stas_core.console import progress
from stas_core.files import read_json, user_path, write_json
from stas_core.store import Store

_VERSION = 2  # raise it with any change to how rows are read, split or stored
_FACTS = "facts.json"
_PARAGRAPHS = (
    "Warning: each item of a text's list counts as one sentence, yet most hold several. If they "
    "are paragraphs, join them into one string with line breaks."
)

_TEXTS, _INDEX, _READING = "texts.jsonl", "index.jsonl", "facts.json"


class OwnSplits(Splits):
    layout = "own"
    usual_shares: tuple[float, float]  # of validation and of test, where they must be drawn

    def __init__(self, path: Path, options: Options, seed: int, store: Store) -> None:
        super().__init__(user_path(path))
        self.name = _storable(self.folder.absolute().name.strip(".") or self.folder.resolve().name)
        self._options, self._seed = options, seed
        validation = options.validation_share or self.usual_shares[0]
        test = options.test_share or self.usual_shares[1]
        if validation + test >= 1:
            raise UserError(
                f"data.validation_share={validation} and data.test_share={test} leave nothing for "
                "training. Lower them."
            )
        self._shares: dict[Split, float] = {"validation": validation, "test": test}
        self._files, self._left_out = find_files(self.folder)
        self._names = [self._name_of(file) for file in self._files]
        digests = map(content_digest, self._files)
        self._copy = store.entry(
            "own-texts",
            version=_VERSION,
            files=list(zip(self._names, self._files.values(), digests, strict=True)),
            options={key: value for key, value in asdict(options).items() if "share" not in key},
        )
        recipe = {"texts": self._copy.fingerprint, "shares": self._shares, "seed": seed}
        self._splits = store.entry("own-splits", version=_VERSION, **recipe).ensure(self._split)
        self._facts = read_json(self._splits / _FACTS)

    def record(self) -> dict[str, Any]:
        """How it was read and split, and which documents two splits share."""
        record = {key: self._facts[key] for key in ("columns", "drawn", "notes", "overlaps")}
        if self._left_out:
            names = ", ".join(map(self._name_of, self._left_out[:5]))
            record["notes"] = [
                *record["notes"],
                f"These files were ignored because their names match no split: {names}.",
            ]
        return record

    def has(self, split: Split) -> bool:
        return split in self._facts["digests"]

    def _digests(self, split: Split) -> str:
        return self._facts["digests"][split]

    def _expected(self, split: Split) -> str:
        return f"documents for {split}"

    def _require(self, split: Split) -> None:
        if split != "train" and self._facts["no summaries"]:
            raise UserError(self._facts["no summaries"])
        if not self.has(split):
            raise UserError(f"{self.folder} {self._facts['missing'][split]}")

    def _documents(self, split: Split) -> Iterator[tuple[str, tuple[Text, list[Text]]]]:
        starts = read_json(self._splits / f"{split}.json")
        return zip(starts, _read_texts(self._texts(), starts.values()), strict=True)

    def _name_of(self, file: Path) -> str:
        return _storable(file.name if file == self.folder else str(file.relative_to(self.folder)))

    def _texts(self) -> Path:
        return self._copy.ensure(
            lambda to: _write_copy(to, self._files, self._names, self._options)
        )

    def _split(self, folder: Path) -> None:
        items, read = _read_index(self._texts())
        given = given_splits(items)
        check_ids(items)
        final = draw_missing(given, self._shares, self._seed)
        named, is_prefixed = by_id(final)
        for split, own in named.items():
            write_json(folder / f"{split}.json", {name: item.start for name, item in own.items()})
        members = {s: ((item.key, _label(item)) for item in own) for s, own in final.items()}
        usable = [s for s, own in final.items() if any(i.has_summary or s == "train" for i in own)]
        facts = {
            "digests": {split: _digest(named[split]) for split in usable},
            "missing": {
                split: _why_missing(split, final) for split in final if split not in usable
            },
            "no summaries": None if read["columns"]["summary"] else read["no summaries"],
            "columns": read["columns"],
            "drawn": [split for split in final if final[split] and not given[split]],
            "notes": reading_notes(read) + _split_notes(given, final, self._seed, is_prefixed),
            "overlaps": overlaps(members),
            "has paragraphs": _has_paragraphs(read),
        }
        write_json(folder / _FACTS, facts)


class OwnArticles(OwnSplits, Corpus):
    usual_shares = (0.1, 0.1)

    def record(self) -> dict[str, Any]:
        record = super().record()
        if self._facts["has paragraphs"]:
            record["notes"] = [*record["notes"], _PARAGRAPHS]
        return record

    def _read(self, split: Split) -> Iterator[Article]:
        for name, (text, summaries) in self._documents(split):
            first = as_string(summaries[0]) if summaries else ""
            yield Article(
                name, as_string(text), first, () if isinstance(text, str) else text, summaries
            )


def _digest(items: dict[str, Item]) -> str:
    digest = xxhash.xxh3_128()
    for name, item in items.items():
        digest.update(f"{name!a} {item.digest}\n".encode())
    return digest.hexdigest()


def _label(item: Item) -> str:
    return f"{item.id} ({item.place})" if item.id else item.place


def _storable(name: str) -> str:
    """A file's name may hold any bytes."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def _write_copy(folder: Path, files: Files, names: list[str], options: Options) -> None:
    """`names` are the files' own, without where they lie."""
    tally = Tally()
    reader, kept = RowReader(options, tally), 0
    with (folder / _TEXTS).open("wb") as texts, (folder / _INDEX).open("w") as index:
        for (path, split), name in zip(files.items(), names, strict=True):
            for row in progress(reader.rows(path, split), f"Reading {name}, once", unit="doc"):
                place = f"{name}, {row.spot}"
                if not row.text:
                    tally.add("no text", place)
                    continue
                tally.add_document(row.text, row.summaries, place)
                tally.add("no summary", place, not row.summaries and row.split is None)
                line = json.dumps([row.text, row.summaries]).encode() + b"\n"
                hashes = text_key(row.text), xxhash.xxh3_64_intdigest(line)
                item = row.id, row.split, *hashes, bool(row.summaries), texts.tell(), name, row.spot
                texts.write(line)
                index.write(json.dumps(item) + "\n")
                kept += 1
    if not kept:
        raise UserError(
            f"{next(iter(files))} has no words under {reader.used['text'][0]!r}. Name the text's "
            "column as data.text_column=NAME."
        )
    tally.check_lists(may_be_references=options.summary_list == "auto")
    facts = {"columns": reader.used, "no summaries": reader.no_summaries}
    write_json(folder / _READING, facts | {"counts": tally.counts, "firsts": tally.firsts})


def _read_index(folder: Path) -> tuple[list[Item], dict[str, Any]]:
    """Also what was noticed in the reading."""
    shared: dict[Any, Any] = {}  # one string for each split and file, not one for each row
    items = []
    with (folder / _INDEX).open() as index:
        for own_id, split, *numbers, file, spot in map(json.loads, index):
            split, file = shared.setdefault(split, split), shared.setdefault(file, file)
            items.append(Item._make([own_id, split, *numbers, file, spot]))
    return items, read_json(folder / _READING)


def _read_texts(folder: Path, starts: Iterable[int]) -> Iterator[tuple[Text, list[Text]]]:
    with (folder / _TEXTS).open("rb") as texts:
        for start in starts:
            texts.seek(start)
            text, summaries = json.loads(texts.readline())
            yield text, summaries


def reading_notes(facts: Mapping[str, Any]) -> list[str]:
    counts = Counter(facts["counts"])

    def seen(thing: str) -> str:
        return f"{counts[thing]:,}, the first at {facts['firsts'].get(thing)}"

    used = [
        f"{role} {' and '.join(map(repr, names))}"
        for role, names in facts["columns"].items()
        if names
    ]
    notes = {
        f"Columns: {', '.join(used)}.": True,
        "A flat list under the summary's column was read as the sentences of one summary "
        "(data.summary_list=references would read it as several).": counts["lists of sentences"],
        "A flat list under the summary's column was read as several summaries "
        "(data.summary_list=sentences would read it as one).": counts["lists of references"],
        f"Documents with several references: {counts['several']:,}.": counts["several"],
        f"Rows with no text were left out: {seen('no text')}.": counts["no text"],
        f"Rows with no summary can only be trained on: {seen('no summary')}.": (
            counts["no summary"] and counts["summarized"]
        ),
        "Cells whose UTF-8 was encoded twice, as in 'itâ€™s', were repaired: "
        f"{counts['encoded twice']:,}.": counts["encoded twice"],
        "Warning: escapes such as \\n are read as they stand, which joins sentences and changes "
        "words. If they are not part of the texts, export as CSV or JSON Lines. Rows that have "
        f"them: {seen('escaped')}.": counts["escaped"],
        "Warning: most summaries are longer than their texts. Check that data.text_column and "
        "data.summary_column are the right way round.": (
            2 * counts["longer summary"] > counts["summarized"]
        ),
        "Warning: ROUGE reads only ASCII letters and digits. Summaries that are mostly in other "
        f"letters: {counts['not Latin']:,}.": counts["not Latin"],
        "Warning: Excel cuts a cell at 32,767 characters. Texts of exactly that length: "
        f"{counts['cut by Excel']:,}.": counts["cut by Excel"],
    }
    return [note for note, applies in notes.items() if applies]


def _has_paragraphs(facts: Mapping[str, Any]) -> bool:
    """Whether most items of the texts that came as lists hold several sentences."""
    counts = Counter(facts["counts"])
    return 2 * counts["long text items"] > counts["text items"]


def _split_notes(given: BySplit, final: BySplit, seed: int, is_prefixed: bool) -> list[str]:
    drawn = [split for split in SPLITS if final[split] and not given[split]]
    sizes = [f"{len(final[split]):,} {split}" for split in drawn]
    notes = []
    if drawn and not given["train"][0].split:
        notes.append(
            f"It has no splits of its own, so they were drawn with data.seed={seed}: "
            f"{len(final['train']):,} train, {', '.join(sizes)}."
        )
    elif drawn:
        notes.append(
            f"It has no {' or '.join(drawn)} split, so {' and '.join(sizes)} documents were drawn "
            f"from its {len(given['train']):,} for training, with data.seed={seed}."
        )
    if is_prefixed:
        notes.append(
            "Its splits use the same ids for different texts, so each id was prefixed with its "
            "split: for example, 7 becomes test-7."
        )
    repeats = {split: len(own) - len({item.key for item in own}) for split, own in final.items()}
    if any(repeats.values()):
        each = ", ".join(f"{count:,} in {split}" for split, count in repeats.items() if count)
        notes.append(f"Texts that repeat another of their own split were kept: {each}.")
    return notes


def _why_missing(split: Split, final: BySplit) -> str:
    """What follows the corpus's name, for a split that cannot be used."""
    if split == "train":
        return (
            "has no train split. Add one. A run needs no train split if you give checkpoint=PATH, "
            "or if rows= names only methods that are not trained."
        )
    other: Split = "test" if split == "validation" else "validation"
    if final[split]:
        return (
            f"has no summaries in its {split} split. Add them, name their column as "
            f"data.summary_column=NAME, or set splits={other}."
        )
    if not final[other] and any(item.has_summary for item in final["train"]):
        return (
            "is too small to split: it needs three different texts, two of them with summaries, "
            f"and has {len({item.key for item in final['train']})}. Rows with no text do not "
            "count. Add documents."
        )
    untuned = " with rows= that tune nothing" if other == "test" else ""
    alone = f", set splits={other}{untuned}" if final[other] else ""
    return (
        f"has no {split} split, and too few training documents with summaries to draw one from. "
        f"Add some{alone}, or give all the documents as one file, with "
        "data.split_column=none, to have every split drawn."
    )
