"""Each document's split and id. Neither depends on the order of the rows."""

from collections import Counter
from collections.abc import Mapping, Sequence

import xxhash

from datamodules.corpora.corpus import SPLITS, Split
from datamodules.own.copy import Item
from stas_core import UserError

BySplit = dict[Split, list[Item]]
_DRAWN: tuple[Split, ...] = ("test", "validation")
_OTHER_IDS = "name another column as data.id_column=NAME, or set data.id_column=none"


def given_splits(items: Sequence[Item]) -> BySplit:
    """With none given, every document starts in training."""
    labelled = next((item for item in items if item.split), None)
    unlabelled = [item for item in items if not item.split]
    if labelled and unlabelled:
        raise UserError(
            f"{unlabelled[0].place} has no split, though {labelled.place} has one. Fill in the "
            f"{len(unlabelled):,} that lack one, or set data.split_column=none for seeded splits."
        )
    return {split: [i for i in items if (i.split or "train") == split] for split in SPLITS}


def draw_missing(splits: BySplit, shares: Mapping[Split, float], seed: int) -> BySplit:
    """Takes the splits that are empty out of training, if it has enough to fill them and itself.

    Copies of a text go together. One with no summary stays, as does one that another split has.
    """
    missing, train = [split for split in _DRAWN if not splits[split]], splits["train"]
    held_out = {item.key for split in _DRAWN for item in splits[split]}
    keys = {item.key for item in train if item.has_summary} - held_out
    room = min(len(keys), len({item.key for item in train}) - 1)
    if not missing or room < len(missing):
        return splits
    sizes = {split: max(1, round(shares[split] * len(keys))) for split in missing}
    while sum(sizes.values()) > room:
        sizes[max(sizes, key=sizes.__getitem__)] -= 1
    order = iter(sorted(keys, key=lambda k: xxhash.xxh3_64_intdigest(f"split {seed} {k}".encode())))
    homes = {next(order): split for split, size in sizes.items() for _ in range(size)}
    return splits | {
        split: [item for item in train if homes.get(item.key, "train") == split]
        for split in SPLITS
        if split == "train" or split in missing
    }


def by_id(splits: BySplit) -> tuple[dict[Split, dict[str, Item]], bool]:
    """In the order of their ids. Also whether those had to be prefixed with their splits.

    Files are often numbered each from 0, and then one id would stand for several documents.
    """
    keys: dict[str, int] = {}
    items = (item for own in splits.values() for item in own)
    is_prefixed = any(keys.setdefault(i.id, i.key) != i.key for i in items if i.id is not None)
    named: dict[Split, dict[str, Item]] = {}
    for split, own in splits.items():
        prefix = f"{split}-" if is_prefixed else ""
        copies = Counter[str]()
        names = ((prefix + item.id if item.id else f"{item.key:016x}", item) for item in own)
        named[split] = {}
        for name, item in sorted(names, key=lambda pair: (len(pair[0]), pair[0], pair[1].digest)):
            copies[name] += 1
            named[split][name if copies[name] == 1 else f"{name} (copy {copies[name]})"] = item
    return named, is_prefixed


def check_ids(items: Sequence[Item]) -> None:
    """Within a split as the user gave it, only a row that is repeated exactly may repeat an id."""
    firsts: dict[tuple[Split | None, str], Item] = {}
    for item in items:
        first = item if item.id is None else firsts.setdefault((item.split, item.id), item)
        if first.digest != item.digest:
            both = f"{item.place} has the id '{item.id}', as has {first.place}"
            raise UserError(
                f"{both}, with the same text but another summary or spelling. If these are "
                "several references, put them in one row, as a list under 'summaries'. Otherwise "
                f"remove one, {_OTHER_IDS}."
                if first.key == item.key
                else f"{both}, with another text. Give each document its own, {_OTHER_IDS}."
            )
