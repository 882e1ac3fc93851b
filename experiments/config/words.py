"""Settings from `key=value` words and from `config=FILE`: YAML, JSON or a run's results.json."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import yaml
from omegaconf import MISSING

from datamodules.yaml_file import NULL, compose, pairs, text_of
from experiments.config.values import Written, keys, setting_of
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import user_path

Values = dict[str, Any]

_MOST_BYTES = 64_000_000
_DEEPEST = 4  # sections within sections; an alias could make them endless
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_COMMENT = re.compile(r"(?m)^[ \t]*//.*")  # which editors allow in JSON
_CURLY_QUOTED = re.compile("[“„‘].*[”“’]")


def parse_pairs(
    schema: type, words: Iterable[str], thin: Callable[[Values], Values] = dict
) -> Values:
    """Read `key=value` words into a flat mapping of dotted keys.

    Each `config=FILE` lies under them, and over the one before. `thin` says what is kept of it.
    """
    from_files: Values = {}
    typed: Values = {}
    for word in words:
        key, _, text = word.partition("=")
        setting = None if key == "config" else setting_of(schema, key)
        if text in ("", MISSING):
            raise UserError(f"{key}= has no value. Give one, or leave the setting out.")
        if setting is None:
            from_files |= _from_file(schema, text, thin)
        else:
            typed[key] = setting.parse(text)
    return from_files | typed


def _from_file(schema: type, name: str, thin: Callable[[Values], Values]) -> Values:
    file, values = _ConfigFile(name), {}
    for place, key, written in file.entries():
        if written == "" and any(known.startswith(f"{key}.") for known in keys(schema)):
            continue  # a section whose lines are all comments
        try:
            if key == "config":
                raise UserError(
                    "a config file cannot include another. Pass config= on the command line once "
                    "for each file."
                )
            setting = setting_of(schema, key)
            values[key] = setting.read(written)
            if setting.is_input_path and (paths := values[key]):
                for path in [paths] if isinstance(paths, str) else paths:
                    file.check_relative(key, path)
        except UserError as error:
            raise UserError(f"{place}: {error}") from None
    return thin(values) | {key: values[key] for key in file.typed if key in values}


class _ConfigFile:
    def __init__(self, name: str) -> None:
        self._path, self._has_lines = user_path(name), True
        self.typed: list[str] = []  # in the run whose results it is
        from datamodules.records.source import read_text

        text = read_text(str(self._path), _MOST_BYTES)
        if (plain := _COMMENT.sub("", text)).lstrip().startswith("{"):
            text = plain
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            results = json.loads(text)
            self.typed, text = list(results["typed"]), json.dumps(results["config"])
            self._has_lines = False
        self._root = compose(text, str(self._path))

    def entries(self) -> Iterator[tuple[str, str, Written]]:
        """Each value after its place and its dotted key."""
        root = self._root
        if root is None or root.tag == NULL:
            notice(f"{self._path} holds no settings.")
            return
        if not isinstance(root, yaml.MappingNode):
            raise UserError(
                f"{self._place(root)} is not a mapping of settings. Write one on each line as "
                "`key: value`, with a colon and a space."
            )
        yield from dotted_entries(root, self._place)

    def check_relative(self, key: str, value: str) -> None:
        """Paths start from the working folder, as typed ones do. Some expect the file's own."""
        beside = self._path.parent / user_path(value)
        if not os.path.exists(user_path(value)) and os.path.exists(beside):  # noqa: PTH110 (any name)
            raise UserError(
                f"{key}={value} is not in the working folder, where relative paths start. For the "
                f"one beside this file, write {beside}."
            )

    def _place(self, node: yaml.Node) -> str:
        line = node.start_mark.line + 1
        return f"{self._path}, line {line}" if self._has_lines else str(self._path)


def dotted_entries(
    root: yaml.MappingNode, place_of: Callable[[yaml.Node], str]
) -> Iterator[tuple[str, str, Written]]:
    """Each value of a mapping, nested or not, after its place and its dotted key."""
    places: dict[str, str] = {}
    for name, key, node in _leaves(root, ()):
        place = place_of(name)
        if key in places:
            raise UserError(f"{place}: {key} is given twice, first at {places[key]}. Keep one.")
        places[key] = place
        yield place, key, as_written(node, f"{place}: {key}")


def _leaves(
    node: yaml.MappingNode, above: tuple[str, ...]
) -> Iterator[tuple[yaml.Node, str, yaml.Node]]:
    for key, value in pairs(node):
        names = (*above, key.value.strip())
        if isinstance(value, yaml.MappingNode) and len(names) < _DEEPEST:
            yield from _leaves(value, names)
        else:
            yield key, ".".join(names), value


def as_written(node: yaml.Node, subject: str) -> Written:
    if node.tag == NULL and node.value:
        return None
    is_list = isinstance(node, yaml.SequenceNode)
    items = node.value if is_list else [node]
    if not all(isinstance(item, yaml.ScalarNode) for item in items):
        raise UserError(f"{subject} is nested too deeply. Give a value, or a flat list of them.")
    texts = [text_of(item).rstrip("\n") for item in items]
    if control := _CONTROL.search("".join(texts)):
        raise UserError(
            f"{subject} holds the character {control[0]!a}. A backslash starts an escape in double "
            "quotes: use single ones, or forward slashes."
        )
    if any(map(_CURLY_QUOTED.fullmatch, texts)):
        raise UserError(f"{subject} is in curly quotes. Use straight ones, or none.")
    return texts if is_list else texts[0]
