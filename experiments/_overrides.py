"""`key=value` pairs, applied through OmegaConf to typed dataclasses."""

import difflib
import math
import types
import typing
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import field, fields, is_dataclass
from typing import Any, Literal, TypeVar

from omegaconf import MISSING, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from stas_core import UserError

Schema = TypeVar("Schema")
_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}


def parse_pairs(schema: type, pairs: Iterable[str]) -> dict[str, Any]:
    """Read `key=value` words into a flat mapping of dotted keys."""
    hints = dict(_hints(schema))
    values = {}
    for pair in pairs:
        key, _, text = pair.partition("=")
        _check_key(key, hints)
        if text in ("", MISSING):
            raise UserError(f"{key}= has no value. Give one, or leave the setting out.")
        values[key] = _parse_value(key, text, hints[key])
    return values


def apply(schema: type[Schema], *layers: Mapping[str, Any]) -> Schema:
    """Build `schema` from its defaults and flat mappings. Later mappings win."""
    hints = dict(_hints(schema))
    config = OmegaConf.structured(schema)
    for section in (config[key.partition(".")[0]] for key in hints if "." in key):
        OmegaConf.set_readonly(section, False)  # as that of a frozen dataclass is
    for key, value in {k: v for layer in layers for k, v in layer.items()}.items():
        _check_key(key, hints)
        try:
            # A "${" in a path is not an interpolation.
            literal = value.replace("${", "\\${") if isinstance(value, str) else value
            OmegaConf.update(config, key, literal, merge=False)
        except OmegaConfBaseException:
            raise _bad_value(key, value, hints[key]) from None
    settings = typing.cast(Schema, OmegaConf.to_object(config))
    _check_ranges(settings)
    return settings


def bounded(default: Any, least: float, most: float = math.inf) -> Any:
    """A dataclass field whose numbers must lie in a range, ends included."""
    return field(default=default, metadata={"range": (least, most)})


def keys(schema: type) -> list[str]:
    return [key for key, _ in _hints(schema)]


def flatten(nested: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in nested.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or nothing if none is near."""
    known = list(known)
    same_ending = [name for name in known if name.rpartition(".")[2] == word.rpartition(".")[2]]
    near = same_ending or difflib.get_close_matches(word, known, n=1, cutoff=0.6)
    near = near or [name for name in known if name.startswith(f"{word}.")]
    return f" Did you mean {near[0]}?" if near else ""


def _hints(schema: type, prefix: str = "") -> Iterator[tuple[str, Any]]:
    hints = typing.get_type_hints(schema)
    for each in fields(schema):
        hint = hints[each.name]
        if isinstance(hint, type) and is_dataclass(hint):
            yield from _hints(hint, f"{prefix}{each.name}.")
        else:
            yield f"{prefix}{each.name}", hint


def _check_ranges(settings: Any, prefix: str = "") -> None:
    for each in fields(settings):
        key, value = f"{prefix}{each.name}", getattr(settings, each.name)
        least, most = each.metadata.get("range", (-math.inf, math.inf))
        if is_dataclass(value):
            _check_ranges(value, f"{key}.")
        elif isinstance(value, float) and not math.isfinite(value):
            raise UserError(f"{key}={value} is not valid. Give a finite number.")
        elif isinstance(value, int | float) and not least <= value <= most:
            wanted = f"{least} or more" if most == math.inf else f"{least} to {most}"
            raise UserError(f"{key}={value} is out of range. Give {wanted}.")


def _check_key(key: str, known: Mapping[str, Any]) -> None:
    if key not in known:
        remedy = suggestion(key, known) or " --help and docs/settings.md list the settings."
        raise UserError(f"unknown setting '{key}'.{remedy}")


def _alternatives(hint: Any) -> tuple[Any, ...]:
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    return typing.get_args(hint) if is_union else (hint,)


def _parse_value(key: str, text: str, hint: Any) -> Any:
    alternatives = _alternatives(hint)
    if text == "null" and type(None) in alternatives:
        return None
    if str in alternatives and int not in alternatives:
        return text  # paths such as 2024 or 1e3 stay as typed
    if any(typing.get_origin(a) is list for a in alternatives) and not text.startswith("["):
        text = f"[{text}]"
    try:
        return OmegaConf.to_container(OmegaConf.from_dotlist([f"value={text}"]))["value"]  # type: ignore[index, call-overload]
    except (OmegaConfBaseException, YAMLError):
        raise _bad_value(key, text, hint) from None


def _bad_value(key: str, value: Any, hint: Any) -> UserError:
    return UserError(f"{key}={value} is not valid. Give {_describe(hint)}.")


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
    return " or ".join(kinds)
