"""`config=FILE`: settings in YAML or JSON, nested or with dotted keys, or a run's results.json."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress

import yaml

from datamodules.records.source import read_text
from datamodules.yaml_file import NULL, compose, pairs, text_of
from experiments._config.values import Written
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import user_path

_MOST_BYTES = 64_000_000
_DEEPEST = 4  # sections within sections; an alias could make them endless
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_COMMENT = re.compile(r"(?m)^[ \t]*//.*")  # which editors allow in JSON
_CURLY_QUOTED = re.compile("[“„‘].*[”“’]")


class ConfigFile:
    def __init__(self, name: str) -> None:
        self._path, self._has_lines = user_path(name), True
        self.typed: list[str] = []  # in the run whose results it is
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
        places: dict[str, str] = {}
        for place, key, node in self._leaves(root, ()):
            if key in places:
                raise UserError(f"{place}: {key} is given twice, first at {places[key]}. Keep one.")
            places[key] = place
            yield place, key, _written(node, f"{place}: {key}")

    def check_relative(self, key: str, value: str) -> None:
        """Paths start from the working folder, as typed ones do. Some expect the file's own."""
        beside = self._path.parent / user_path(value)
        if not os.path.exists(user_path(value)) and os.path.exists(beside):  # noqa: PTH110 (any name)
            raise UserError(
                f"{key}={value} is not in the working folder, where relative paths start. For the "
                f"one beside this file, write {beside}."
            )

    def _leaves(
        self, node: yaml.MappingNode, above: tuple[str, ...]
    ) -> Iterator[tuple[str, str, yaml.Node]]:
        for key, value in pairs(node):
            names = (*above, key.value.strip())
            if isinstance(value, yaml.MappingNode) and len(names) < _DEEPEST:
                yield from self._leaves(value, names)
            else:
                yield self._place(key), ".".join(names), value

    def _place(self, node: yaml.Node) -> str:
        line = node.start_mark.line + 1
        return f"{self._path}, line {line}" if self._has_lines else str(self._path)


def _written(node: yaml.Node, subject: str) -> Written:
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
