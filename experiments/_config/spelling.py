"""Settings as a user would type them, and as they may be shown."""

import json
import re
from collections.abc import Mapping
from typing import Any

_PLAIN_ITEM = re.compile(r"[\w./~+-][\w./~+ -]*")  # which reads back without quotes
_PASSWORDS = (
    re.compile(r"(://[^:/@\s]*:)\S*(?=@)"),
    re.compile(r"((?:password|passwd|pwd)(?:=|%3D))[^&;\s]*", re.IGNORECASE),
)


def as_typed(value: Any) -> str:
    if isinstance(value, list):
        items = list(map(as_typed, value))
        is_plain = items and all(map(_PLAIN_ITEM.fullmatch, items))
        return ",".join(items) if is_plain else json.dumps(value, ensure_ascii=False, default=str)
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool) else str(value)


def without_passwords(value: Any) -> Any:
    """Settings as they may be stored or shown: a database's URL keeps all but its password."""
    if isinstance(value, Mapping):
        return {key: without_passwords(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(without_passwords, value))
    for pattern in _PASSWORDS if isinstance(value, str) else ():
        value = pattern.sub(r"\1***", value)
    return value
