"""The documents in the files that a user wants summarized."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from experiments._input_files import parse_json_lines, read_text, source_name
from stas_core import UserError

_JSON_LINES = re.compile(r"\.(jsonl|ndjson)(\.gz)?$", re.IGNORECASE)
_OPENS_AN_OBJECT = re.compile(r'\s*\{\s*"')
# A line was wrapped if the next begins in lower case, or if it is long and has no closing mark.
_WRAP = re.compile(r"(?<=\S)[ \t]*\n[ \t]*(?=[a-z])|(?<=[^\n]{50}[\w,;])[ \t]*\n[ \t]*(?=\S)")
_REMEDY = 'Give each line a "text" string, or a "sentences" list of strings.'


@dataclass(frozen=True)
class UserText:
    place: str
    id: Any
    content: str | list[str]  # raw, or ready-split


def read_user_texts(source: str) -> Iterator[UserText]:
    name, text = source_name(source), read_text(source)
    if not text.strip():
        raise UserError(f"{name} is empty. Give it some text.")
    if _JSON_LINES.search(source) or _OPENS_AN_OBJECT.match(text):
        for place, record in parse_json_lines(text, name):
            yield UserText(place, record.get("id"), _content(record, place))
    else:
        yield UserText(name, None, _WRAP.sub(" ", text))


def _content(record: dict[str, Any], place: str) -> str | list[str]:
    key, kind = ("text", str) if record.get("sentences") is None else ("sentences", list)
    content: Any = record.get(key)
    if content is None:
        raise UserError(f"{place} has neither text nor sentences. {_REMEDY}")
    parts = content if isinstance(content, list) else [content]
    if not isinstance(content, kind) or not all(isinstance(part, str) for part in parts):
        raise UserError(f'{place} has a "{key}" of the wrong type. {_REMEDY}')
    if not any(part.strip() for part in parts):
        raise UserError(f"{place} has no words. Give it some, or remove the line.")
    if any(re.search("[\ud800-\udfff]", part) for part in parts):
        raise UserError(f"{place} holds half of a surrogate pair. Mend that \\u escape.")
    return content
