"""A user's files as splits. They are parsed once, and later runs only check their digests."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import xxhash

from datamodules.corpora.corpus import Article, Corpus, Split, Splits, Text, content_digest
from datamodules.overlaps import as_string, overlaps
from datamodules.own.copy import Item, read_index, read_texts, write_copy
from datamodules.own.files import find_files
from datamodules.own.notes import has_paragraphs, reading_notes, split_notes, why_missing
from datamodules.own.options import Options
from datamodules.own.splits import by_id, check_ids, draw_missing, given_splits
from stas_core import UserError
from stas_core.files import read_json, user_path, write_json
from stas_core.store import Store

_VERSION = 2  # raise it with any change to how rows are read, split or stored
_FACTS = "facts.json"
_PARAGRAPHS = (
    "Warning: each item of a text's list counts as one sentence, yet most hold several. If they "
    "are paragraphs, join them into one string with line breaks."
)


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
            record["notes"] = [*record["notes"], f"Left out, as named for no split: {names}."]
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
        return zip(starts, read_texts(self._texts(), starts.values()), strict=True)

    def _name_of(self, file: Path) -> str:
        return _storable(file.name if file == self.folder else str(file.relative_to(self.folder)))

    def _texts(self) -> Path:
        return self._copy.ensure(lambda to: write_copy(to, self._files, self._names, self._options))

    def _split(self, folder: Path) -> None:
        items, read = read_index(self._texts())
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
            "missing": {split: why_missing(split, final) for split in final if split not in usable},
            "no summaries": None if read["columns"]["summary"] else read["no summaries"],
            "columns": read["columns"],
            "drawn": [split for split in final if final[split] and not given[split]],
            "notes": reading_notes(read) + split_notes(given, final, self._seed, is_prefixed),
            "overlaps": overlaps(members),
            "has paragraphs": has_paragraphs(read),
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
