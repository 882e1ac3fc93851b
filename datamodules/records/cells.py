"""What a cell means, whichever program wrote it: lists, ids, missing values and summaries."""

import ast
import json
import re
import unicodedata
import warnings
from contextlib import suppress
from decimal import Decimal
from typing import Any, Literal
from uuid import UUID

from datamodules.records.columns import fold
from stas_core import UserError

Lists = Literal["auto", "sentences", "references"]  # what a flat list of strings holds

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
# Python parts the items with commas. NumPy, whose arrays pandas holds, parts them with spaces.
_TOKEN = re.compile(
    rf"[\s,]*+(?:(?P<item>{_STRING}|-?\d{{1,18}}\b)|(?P<bracket>[\[\]])"
    r"|(?:array|list|np\.str_|np\.int64)\(|dtype=[\w'<]+|\)|None|nan)"
)
_SURELY_A_LIST = re.compile(rf"\[+\s*(?:{_STRING})(?:,\s*|\s+)(?:['\"]|\.\.\.)")
_PROSE_FOLLOWS = re.compile(rf"\[(?:{_STRING}|[^\[\]'\"])*+\]\s*[^\s\[]")
_MISSING = {"", "nan", "na", "n/a", "<na>", "null", "none", "\\n"}
_MISSING |= {"#n/a", "#name?", "#value!", "#ref!"}  # Excel takes "- A point" for a formula
_WHOLE_FLOAT = re.compile(r"(?<=\d)\.0\Z")
_PLURAL = {"summaries", "references", "refs", "targets", "abstracts", "golds"}
_SENTENCE_BREAK = re.compile(r"""(?:[a-z]{3}| )[.!?]['"”’]? +['"“‘]?\w""")


def as_list(cell: str, subject: str, *, of_numbers: bool = False) -> Any:
    """The list that a cell spells out as JSON, Python or NumPy does, or else the cell."""
    text = cell.strip()
    if not text.startswith("["):
        return cell
    for parse in (json.loads, _python_list):
        with suppress(ValueError, RecursionError, SyntaxError, IndexError):
            items = parse(text)
            return items if of_numbers or not any(type(i) is int for i in items) else cell
    if _SURELY_A_LIST.match(text) and not _PROSE_FOLLOWS.match(text):
        raise UserError(
            f"{subject} opens like a list but is cut short or abridged. Save the data as JSON "
            "Lines or parquet, which keep lists whole."
        )
    return cell


def is_missing(cell: Any) -> bool:
    """Whether it is how pandas, R, Excel or a database writes that there is no value."""
    return cell is None or (isinstance(cell, str) and cell.strip()[:8].lower() in _MISSING)


def id_of(cell: Any) -> str | None:
    """None for what can be no id. One missing id makes pandas write 12 as 12.0."""
    if isinstance(cell, dict):
        cell = cell.get("$oid")  # MongoDB's
    elif isinstance(cell, list) and len(cell) == 1:
        [cell] = cell  # R's jsonlite puts every value in a list
    if isinstance(cell, bool) or not isinstance(cell, str | int | float | Decimal | UUID):
        return None
    text = composed(str(cell).strip())
    return _WHOLE_FLOAT.sub("", text) if text[:-2].lstrip("-").isdecimal() else text


def composed(text: str) -> str:
    """ROUGE reads `é` as a gap, but a decomposed one as `e`."""
    return unicodedata.normalize("NFC", text)


def summaries_in(cell: Any, column: str, lists: Lists) -> list[Any]:
    """Each reference in a cell. A flat list holds several only under a plural, or if told so."""
    is_plural = lists == "auto" and _PLURAL & set(fold(column).split("_"))
    is_several = is_plural or lists == "references" or not is_flat(cell)
    return cell if isinstance(cell, list) and is_several else [cell]


def is_flat(cell: Any) -> bool:
    return isinstance(cell, list) and not any(isinstance(each, list | dict) for each in cell)


def has_several_sentences(text: str) -> bool:
    return bool(_SENTENCE_BREAK.search(text))


def _python_list(text: str) -> list[Any]:
    """`ast.literal_eval` would join NumPy's items into one string."""
    open_lists: list[list[Any]] = [[]]
    at = 0
    with warnings.catch_warnings(action="ignore"):  # of unknown escapes
        while token := _TOKEN.match(text, at):
            at = token.end()
            if token["item"]:
                open_lists[-1].append(ast.literal_eval(token["item"]))
            elif token["bracket"] == "[":
                open_lists.append([])
            elif token["bracket"]:
                closed = open_lists.pop()
                open_lists[-1].append(closed)
    if at < len(text):
        raise ValueError(text[at])
    [[whole]] = open_lists
    return whole
