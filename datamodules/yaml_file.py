"""YAML or JSON that a person wrote, as nodes: each with its line, and none given a type yet."""

import re
from collections.abc import Iterator

import yaml

from stas_core import UserError

NULL = "tag:yaml.org,2002:null"
_MERGE = "tag:yaml.org,2002:merge"
_PLAIN_TAG = re.compile(r"tag:yaml\.org,2002:(?:map|seq|str|int|float|bool|null|timestamp|merge)")
_PASTED_SPACE = re.compile(r"(?m)^[ \xa0]*(?:-\xa0+)?|\xa0*:\xa0+|\xa0+(?=:|#|$)")
_INDENT = re.compile(r"(?m)^[ \t]+(?=[^\s#])")
_REMEDY = "Check its dashes, indents and quotes."


def compose(text: str, name: str) -> yaml.Node | None:
    """None if it holds nothing. Unlike YAML, it refuses a key that is given twice."""
    text = _PASTED_SPACE.sub(lambda spaces: spaces[0].replace("\xa0", " "), text)
    text = re.sub(r"(?m)^[ \t]+(?=#|$)", "", text)
    if text.lstrip().startswith("{") or not any(i[0] == " " for i in _INDENT.findall(text)):
        text = _INDENT.sub(lambda indent: indent[0].replace("\t", "    "), text)
    try:
        root = _compose(text)
        _check(root, set())
        return root
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{name}, line {mark.line + 1}" if mark else name
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        remedy = "Put a path in single quotes." if "escape" in problem else _REMEDY
        raise UserError(f"{place} is not valid YAML: {problem}. {remedy}") from None


def pairs(node: yaml.MappingNode) -> Iterator[tuple[yaml.Node, yaml.Node]]:
    """With those that `<<` merges in, unless the mapping has its own."""
    return iter({key.value: (key, value) for key, value in node.value}.values())


def text_of(node: yaml.Node) -> str:
    """JSON writes a rare character as two escapes, which YAML reads as two halves."""
    return node.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def _compose(text: str) -> yaml.Node | None:
    while True:
        try:
            return yaml.compose(text, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            at = error.problem_mark.index if error.problem_mark else len(text)
            before = text[text.rfind("\n", 0, at) + 1 : at]
            if text.startswith("\t", at) and before.strip():  # valid, though PyYAML refuses it
                text = f"{text[:at]} {text[at + 1 :]}"
                continue
            if text.startswith("\t", at):
                error.problem = "it is indented with a tab, and other lines with spaces"
            elif text.startswith("```", at):
                error.problem = "``` is a code fence, which must be deleted"
            elif text.startswith("---", at):
                error.problem = "--- starts a second document, and only one is read"
            raise


def _check(node: yaml.Node | None, seen: set[int]) -> None:
    if node is None or id(node) in seen:  # an alias
        return
    seen.add(id(node))
    if not _PLAIN_TAG.fullmatch(node.tag):
        raise _fault(f"the tag {node.tag.removeprefix('tag:yaml.org,2002:')} is not read", node)
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _check(item, seen)
    elif isinstance(node, yaml.MappingNode):
        names = set()
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _fault("a key is not a plain name", key)
            # YAML keeps the last of two, so a forgotten dash would silently lose a whole item.
            if key.value in names:
                raise _fault(f"`{key.value}` is given twice", key)
            names.add(key.value)
            _check(value, seen)
        if any(key.tag == _MERGE for key, _ in node.value):
            yaml.SafeLoader("").flatten_mapping(node)


def _fault(problem: str, node: yaml.Node) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
