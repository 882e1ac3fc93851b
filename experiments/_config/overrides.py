"""`key=value` pairs and configuration files, applied through OmegaConf to typed dataclasses."""

import difflib
import math
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import field, fields, is_dataclass
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar

from omegaconf import MISSING, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from experiments._config.values import Setting
from stas_core import UserError

Schema = TypeVar("Schema")
Values = dict[str, Any]


def parse_pairs(
    schema: type, pairs: Iterable[str], thin: Callable[[Values], Values] = dict
) -> Values:
    """Read `key=value` words into a flat mapping of dotted keys.

    Each `config=FILE` lies under them, and over the one before. `thin` says what is kept of it.
    """
    from_files: Values = {}
    typed: Values = {}
    for pair in pairs:
        key, _, text = pair.partition("=")
        if key != "config":
            _setting(schema, key)
        if text in ("", MISSING):
            raise UserError(f"{key}= has no value. Give one, or leave the setting out.")
        if key == "config":
            from_files |= _from_file(schema, text, thin)
        else:
            typed[key] = _setting(schema, key).parse(text)
    return from_files | typed


def apply(schema: type[Schema], values: Mapping[str, Any]) -> Schema:
    """Build `schema` from its defaults and a flat mapping."""
    config = OmegaConf.structured(schema)
    for section in (config[key.partition(".")[0]] for key in keys(schema) if "." in key):
        OmegaConf.set_readonly(section, False)  # as that of a frozen dataclass is
    for key, value in values.items():
        setting = _setting(schema, key)
        try:
            OmegaConf.update(config, key, _literal(value), merge=False)
        except OmegaConfBaseException:
            raise setting.refusal(value) from None
    settings = typing.cast(Schema, OmegaConf.to_object(config))
    for key in keys(schema):
        _setting(schema, key).check_range(attrgetter(key)(settings))
    return settings


def bounded(default: Any, least: float, most: float = math.inf) -> Any:
    """A dataclass field whose numbers must lie in a range, ends included."""
    return field(default=default, metadata={"range": (least, most)})


def input_path() -> Any:
    """A dataclass field that may name a file or folder to read."""
    return field(default=None, metadata={"is_input_path": True})


def keys(schema: type) -> list[str]:
    return list(_settings(schema))


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or nothing if none is near."""
    known = list(known)
    same_ending = [name for name in known if name.rpartition(".")[2] == word.rpartition(".")[2]]
    near = same_ending or difflib.get_close_matches(word, known, n=1, cutoff=0.6)
    near = near or [name for name in known if name.startswith(f"{word}.")]
    return f" Did you mean {near[0]}?" if near else ""


@cache
def _settings(schema: type) -> dict[str, Setting]:
    return {setting.key: setting for setting in _walk(schema, "")}


def _walk(schema: type, prefix: str) -> Iterator[Setting]:
    hints = typing.get_type_hints(schema)
    for each in fields(schema):
        hint = hints[each.name]
        if isinstance(hint, type) and is_dataclass(hint):
            yield from _walk(hint, f"{prefix}{each.name}.")
        else:
            yield Setting(f"{prefix}{each.name}", hint, **each.metadata)


def _setting(schema: type, key: str) -> Setting:
    known = _settings(schema)
    if key not in known:
        near = suggestion(key.lower(), [*known, "config"])
        remedy = near or " --help and the repository's docs/settings.md list the settings."
        raise UserError(f"unknown setting '{key}'.{remedy}")
    return known[key]


def _from_file(schema: type, name: str, thin: Callable[[Values], Values]) -> Values:
    from experiments._config.file import ConfigFile

    file, values = ConfigFile(name), {}
    for place, key, written in file.entries():
        if written == "" and any(known.startswith(f"{key}.") for known in keys(schema)):
            continue  # a section whose lines are all comments
        try:
            if key == "config":
                raise UserError("a file cannot name another. Type config= once for each.")
            setting = _setting(schema, key)
            values[key] = setting.read(written)
            if setting.is_input_path and values[key]:
                file.check_relative(key, values[key])
        except UserError as error:
            raise UserError(f"{place}: {error}") from None
    return thin(values) | {key: values[key] for key in file.typed if key in values}


def _literal(value: Any) -> Any:
    """A "${" in a path is not an interpolation."""
    if isinstance(value, list):
        return list(map(_literal, value))
    return value.replace("${", "\\${") if isinstance(value, str) else value
