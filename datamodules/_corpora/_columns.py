"""The columns that the parquet files and their CSV copy share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from datamodules._corpora._corpus import Article, Split, numbered_id
from stas_core import UserError

TEXT_COLUMNS = ("article", "highlights")
_SHOWN = 200  # characters; a file with no header has a whole article in its place


def columns_to_read(path: Path, present: Sequence[str], split: Split) -> list[str]:
    """The columns that a split needs, and `id` if the file has it."""
    needed = ["article"] if split == "train" else list(TEXT_COLUMNS)
    for name in needed:
        if name not in present:
            found = ", ".join(map(repr, present))[:_SHOWN] or "no column at all"
            raise UserError(
                f"{path} has no column '{name}': it has {found}. Name the text's column "
                "'article' and the summary's 'highlights'."
            )
    wanted = [*needed, "id"] if "id" in present else needed
    for name in wanted:
        if present.count(name) > 1:
            raise UserError(f"{path} has more than one column '{name}'. Keep only one.")
    return wanted


def article_of(row: Mapping[str, Any], split: Split, number: int) -> Article:
    own_id = "" if row.get("id") is None else str(row["id"]).strip()
    text, highlights = row["article"] or "", row.get("highlights") or ""
    return Article(own_id or numbered_id(split, number), text, highlights)
