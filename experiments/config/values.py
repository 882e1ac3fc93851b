"""One setting: its type and range, how its value is read, and how it is written back."""

import difflib
import json
import math
import os
import re
import types
import typing
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass, make_dataclass
from functools import cache
from typing import Any, Literal, TypeVar

import yaml
from omegaconf import MISSING, DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from stas_core import UserError
from stas_core.console import notice

Schema = TypeVar("Schema")
Written = str | list[str] | None  # a file's value before it has a type

_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
_LARGEST = 2**31 - 1  # of a whole number, as libraries keep many in 32 bits
_OCTAL = re.compile(r"0+[1-7][0-7]+")  # 010 is 8 to YAML, and 10 to most people
_THOUSANDS = re.compile(r"\d{1,3}\.000")  # 1.000 is 1 to some, and 1,000 to others
_UNREADABLE = (OmegaConfBaseException, yaml.YAMLError, ValueError, KeyError)
_PLAIN_ITEM = re.compile(r"[\w./~+-][\w./~+ -]*")  # which reads back without quotes
_PASSWORDS = (
    re.compile(r"(://[^:/@\s]*:)\S*(?=@)"),
    re.compile(r"((?:password|passwd|pwd)(?:=|%3D))[^&;\s]*", re.IGNORECASE),
)


def bounded(default: Any, least: float, most: float = math.inf) -> Any:
    """A dataclass field whose numbers must lie in a range, ends included."""
    return field(default=default, metadata={"range": (least, most)})


def input_path() -> Any:
    """A dataclass field that may name a file or folder to read."""
    return field(default=None, metadata={"is_input_path": True})


@dataclass(frozen=True)
class Setting:
    key: str
    hint: Any
    range: tuple[float, float] = (-math.inf, math.inf)  # the last two are a field's metadata
    is_input_path: bool = False

    def parse(self, text: str) -> Any:
        """From `key=text`."""
        alternatives = _alternatives(self.hint)
        if text == "null" and type(None) in alternatives:
            return None
        if str in alternatives and int not in alternatives:
            return text  # paths such as 2024 or 1e3 stay as typed
        is_list = any(typing.get_origin(a) is list for a in alternatives)
        try:
            if list[str] in alternatives:
                value = self._names(text)
            else:
                value = _guessed(f"[{text}]" if is_list and not text.startswith("[") else text)
        except _UNREADABLE:
            raise self._refusal(text) from None
        if _OCTAL.fullmatch(text):
            notice(
                f"{self.key}={text} is read as octal: {value}. If you meant a decimal number, "
                "remove the leading 0."
            )
        return value

    def _names(self, text: str) -> list[str]:
        """A file's name may hold anything, so an item runs over commas if that names a file."""
        if not self.is_input_path:
            return _items(text if text.startswith("[") else f"[{text}]")
        parts, names = text.removesuffix(",").split(","), list[str]()
        while parts:
            ends = (n for n in range(len(parts), 0, -1) if _exists(",".join(parts[:n]).strip()))
            if (end := next(ends, None)) is None and not names and text[0] in "['\"":
                with suppress(*_UNREADABLE):
                    return _items(text if text.startswith("[") else f"[{text}]")
            names.append(",".join(parts[: end or 1]).strip())
            del parts[: end or 1]
        return names

    def read(self, written: Written) -> Any:
        """From a file. The setting's type decides, and not YAML's guess: `1e-3`, `no`."""
        if written in ("", MISSING):
            raise UserError(f"{self.key} has no value. Give one, or leave the setting out.")
        if self.hint == Written:
            return written
        if self.is_input_path and self.hint == list[str] and isinstance(written, str):
            return self._names(written)
        for alternative in _alternatives(self.hint):
            with suppress(*_UNREADABLE):
                value = _from_text(written, alternative)
                if isinstance(value, int | float) and _OCTAL.fullmatch(str(written)):
                    raise UserError(
                        f"{self.key}={written} could be {value} or, as YAML reads it, octal. Leave "
                        "the first 0 out."
                    )
                return self._in_range(value)
        raise self._refusal("null" if written is None else written)

    def checked(self, value: Any) -> Any:
        """A Python value, in the setting's own type."""
        try:
            return self._in_range(_coerced(value, self.hint))
        except OmegaConfBaseException:
            raise self._refusal(value) from None

    def _in_range(self, value: Any) -> Any:
        least, most = self.range
        if isinstance(value, list):
            return list(map(self._in_range, value))
        if isinstance(value, float) and not math.isfinite(value):
            raise UserError(f"{self.key}={value} is not valid. Give a finite number.")
        if isinstance(value, int) and value > _LARGEST and most == math.inf:
            most = _LARGEST
        if isinstance(value, int | float) and not least <= value <= most:
            wanted = f"{least} or more" if most == math.inf else f"{least} to {most}"
            raise UserError(f"{self.key}={value} is out of range. Give {wanted}.")
        return value

    def _refusal(self, value: Any) -> UserError:
        return UserError(f"{self.key}={value} is not valid. Give {_describe(self.hint)}.")


def keys(schema: type) -> list[str]:
    """The dotted keys of a dataclass of settings, but for its open sections."""
    return list(_settings(schema))


def setting_of(schema: type, key: str) -> Setting:
    known, (section, _, name) = _settings(schema), key.partition(".")
    if name and section in _open_sections(schema):
        return Setting(key, Written)
    if key not in known:
        near = suggestion(key.lower(), [*known, "config"])
        remedy = (
            near or " --help and the repository's docs/reference/settings.md list the settings."
        )
        raise UserError(f"unknown setting '{key}'.{remedy}")
    return known[key]


def build(schema: type[Schema], values: Mapping[str, Any]) -> Schema:
    """`schema` from its defaults and a flat mapping."""
    sections: dict[str, dict[str, Any]] = {"": {}}
    for key, value in values.items():
        section, _, name = key.partition(".") if "." in key else ("", "", key)
        sections.setdefault(section, {})[name] = setting_of(schema, key).checked(value)
    own, hints = sections.pop(""), _hints(schema)
    return schema(**own, **{name: hints[name](**each) for name, each in sections.items()})


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or nothing if none is near."""
    known = list(known)
    same_ending = [name for name in known if name.rpartition(".")[2] == word.rpartition(".")[2]]
    near = same_ending or difflib.get_close_matches(word, known, n=1, cutoff=0.6)
    near = near or [name for name in known if name.startswith(f"{word}.")]
    return f" Did you mean {near[0]}?" if near else ""


def remedy_among(word: str, known: Iterable[str]) -> str:
    known = list(known)
    return suggestion(word, known) or f" Choose among {', '.join(known)}."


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


_hints: Any = cache(typing.get_type_hints)


@cache
def _settings(schema: type) -> dict[str, Setting]:
    return {setting.key: setting for setting in _walk(schema, "")}


def _walk(schema: type, prefix: str) -> Iterator[Setting]:
    for each in fields(schema):
        hint = _hints(schema)[each.name]
        if isinstance(hint, type) and is_dataclass(hint):
            yield from _walk(hint, f"{prefix}{each.name}.")
        elif each.name not in _open_sections(schema):
            yield Setting(f"{prefix}{each.name}", hint, **each.metadata)


def _open_sections(schema: type) -> list[str]:
    """Those that take any key, such as `options.decay`. The method that reads it checks it."""
    return [name for name, hint in _hints(schema).items() if typing.get_origin(hint) is dict]


@cache
def _holder(hint: Any) -> DictConfig:
    return OmegaConf.structured(make_dataclass("Holder", [("value", hint, MISSING)]))


def _coerced(value: Any, hint: Any) -> Any:
    if hint == list[str] and isinstance(value, list) and all(isinstance(v, str) for v in value):
        return value  # OmegaConf would read `${…}` and `???`
    if hint in (Any, Written) or (isinstance(value, str) and str in _alternatives(hint)):
        return value
    holder = _holder(hint)
    OmegaConf.update(holder, "value", value, merge=False)
    return OmegaConf.to_container(holder, resolve=False)["value"]  # type: ignore[index, call-overload]


def _exists(name: str) -> bool:
    return os.path.isfile(os.path.expanduser(name))  # noqa: PTH111, PTH113 (any name)


def _guessed(text: str) -> Any:
    return OmegaConf.to_container(OmegaConf.from_dotlist([f"value={text}"]))["value"]  # type: ignore[index, call-overload]


def _from_text(written: Written, hint: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if written is None and hint in (type(None), Any):
        return None
    if written is not None and (origin is list or (hint is Any and isinstance(written, list))):
        items = _items(written) if isinstance(written, str) else written
        return [_from_text(item.strip(), (*arguments, Any)[0]) for item in items]
    if written and hint is str:
        return written if isinstance(written, str) else ",".join(written)
    if not isinstance(written, str) or hint is type(None) or "${" in written:
        raise ValueError(written)
    text = written.strip()
    if hint is Any:
        return _guessed(text)
    if origin is Literal:
        return {str(each).lower(): each for each in arguments}[text.lower()]
    if hint is int and not text.isdecimal() and not _THOUSANDS.fullmatch(text):
        number = float(text)  # 1e3 and 20.0 are whole numbers
        text = str(int(number)) if number.is_integer() else text
    return _coerced(text, hint)


def _items(text: str) -> list[str]:
    """Of `a, b` or `[a, b]`, each as it is written: YAML would turn some into numbers."""
    if not text.startswith("["):
        return text.removesuffix(",").split(",")
    items = yaml.load(text, yaml.BaseLoader)
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError(text)
    return items


def _alternatives(hint: Any) -> tuple[Any, ...]:
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    return typing.get_args(hint) if is_union else (hint,)


def _describe(hint: Any) -> str:
    kinds: list[str] = []
    for alternative in _alternatives(hint):
        origin, arguments = typing.get_origin(alternative), typing.get_args(alternative)
        if origin is Literal:
            kinds += map(str, arguments)
        elif origin is list:
            kinds.append(f"a list, each item {_describe(arguments[0])}")
        elif alternative in _KINDS:
            kinds.append(_KINDS[alternative])
    return " or ".join(kinds) or "a number, a word or a list"
