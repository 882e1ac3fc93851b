"""One setting's value, from a typed word or from a configuration file."""

import math
import re
import types
import typing
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import yaml
from omegaconf import MISSING, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from stas_core import UserError
from stas_core.console import notice

Written = str | list[str] | None  # a file's value before it has a type

_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
_TRUTHS = {
    **dict.fromkeys(["true", "yes", "y", "on", "1"], True),
    **dict.fromkeys(["false", "no", "n", "off", "0"], False),
}
_OCTAL = re.compile(r"0+[1-7][0-7]+")  # 010 is 8 to YAML, and 10 to most people
_THOUSANDS = re.compile(r"\d{1,3}\.000")  # 1.000 is 1 to some, and 1,000 to others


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
        if any(typing.get_origin(a) is list for a in alternatives) and not text.startswith("["):
            text = f"[{text}]"
        try:
            if list[str] in alternatives:
                return _items(text)  # which YAML would turn into numbers and truths
            value = OmegaConf.to_container(OmegaConf.from_dotlist([f"value={text}"]))["value"]  # type: ignore[index, call-overload]
        except (OmegaConfBaseException, yaml.YAMLError, ValueError):
            raise self.refusal(text) from None
        if _OCTAL.fullmatch(text):
            notice(f"{self.key}={text} is read as octal: {value}. Leave the first 0 out otherwise.")
        return value

    def read(self, written: Written) -> Any:
        """From a file. The setting's type decides, and not YAML's guess: `1e-3`, `no`."""
        if written in ("", MISSING):
            raise UserError(f"{self.key} has no value. Give one, or leave the setting out.")
        for alternative in _alternatives(self.hint):
            with suppress(ValueError, KeyError, yaml.YAMLError):
                value = _converted(written, alternative)
                if isinstance(value, int | float) and _OCTAL.fullmatch(str(written)):
                    raise UserError(
                        f"{self.key}={written} could be {value} or, as YAML reads it, octal. Leave "
                        "the first 0 out."
                    )
                self.check_range(value)
                return value
        raise self.refusal("null" if written is None else written)

    def check_range(self, value: Any) -> None:
        least, most = self.range
        if isinstance(value, float) and not math.isfinite(value):
            raise UserError(f"{self.key}={value} is not valid. Give a finite number.")
        if isinstance(value, int | float) and not least <= value <= most:
            wanted = f"{least} or more" if most == math.inf else f"{least} to {most}"
            raise UserError(f"{self.key}={value} is out of range. Give {wanted}.")

    def refusal(self, value: Any) -> UserError:
        return UserError(f"{self.key}={value} is not valid. Give {_describe(self.hint)}.")


def _converted(written: Written, hint: Any) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if written is None and hint is type(None):
        return None
    if written is not None and origin is list:
        items = _items(written) if isinstance(written, str) else written
        return [_converted(item.strip(), arguments[0]) for item in items]
    if written and hint is str:
        return written if isinstance(written, str) else ",".join(written)
    if not isinstance(written, str):
        raise ValueError(written)
    text = written.strip()
    if origin is Literal:
        return {str(each).lower(): each for each in arguments}[text.lower()]
    if hint is bool:
        return _TRUTHS[text.lower()]
    if hint is float:
        return float(text)
    if hint is int and float(text).is_integer() and not _THOUSANDS.fullmatch(text):
        return int(text) if text.isdecimal() else int(float(text))
    raise ValueError(text)


def _items(text: str) -> list[str]:
    """Of `a, b` or `[a, b]`, each as it is written."""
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
    return " or ".join(kinds)
