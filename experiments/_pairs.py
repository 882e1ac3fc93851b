"""Candidates and their references, from a user's JSON Lines file."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from evaluation._tokens import has_words
from experiments._input_files import read_json_lines, source_name
from stas_core import UserError
from stas_core._console import notice

_SHAPE = '{"candidate": TEXT, "references": [TEXT, ...]}'
_SENTENCE_BREAK = re.compile(r"""(?:[a-z]{3}| )[.!?]['"”’]? +['"“‘]?\w""")
UNSPLIT = (
    "a string seems to hold several sentences on one line. They count as one, which changes "
    "ROUGE-L. Give a list of sentences, or put each on its own line."
)
_FLAT = (
    'each string in "references" counts as a reference of its own. If they are the sentences of '
    "one, write [[...]]."
)
_WORDLESS = "a text has no ASCII letter or digit, so ROUGE can match nothing in it."


def read_pairs(source: str) -> tuple[list[list[str]], list[list[list[str]]]]:
    candidates, all_references = [], []
    doubts = defaultdict(list)
    for place, record in read_json_lines(source):
        for key in "candidate", "references":
            if key not in record:
                raise UserError(f'{place} has no "{key}". Write each line as {_SHAPE}.')
        given = record["references"]
        texts = given if isinstance(given, list) else [given]
        if given is None or not texts:
            raise UserError(f'{place} has no reference. Give "references" at least one text.')
        candidate = sentences_of(record["candidate"], f"{place}: the candidate")
        references = []
        for number, text in enumerate(texts, start=1):
            references.append(sentences_of(text, f"{place}: reference {number}"))
            if not "".join(references[-1]).strip():
                raise UserError(f"{place}: reference {number} is empty. Fill it in or remove it.")
        for doubt in _doubts(record["candidate"], texts):
            doubts[doubt].append(place)
        candidates.append(candidate)
        all_references.append(references)
    if not candidates:
        raise UserError(f"{source_name(source)} has no documents. Write each line as {_SHAPE}.")
    for doubt, (first, *others) in doubts.items():
        notice(f"{first}{f' and {len(others):,} more' if others else ''}: {doubt}")
    return candidates, all_references


def sentences_of(text: Any, subject: str) -> list[str]:
    if isinstance(text, str):
        return text.split("\n")
    if isinstance(text, list) and all(isinstance(sentence, str) for sentence in text):
        return text
    raise UserError(f"{subject} is not a text. Give a string, or a list of sentences as strings.")


def seems_unsplit(text: Any) -> bool:
    return isinstance(text, str) and "\n" not in text.strip() and bool(_SENTENCE_BREAK.search(text))


def _doubts(candidate: str | list[str], references: list[str | list[str]]) -> Iterator[str]:
    """What is valid, but may not give the score that its author meant."""
    texts = [candidate, *references]
    if any(map(seems_unsplit, texts)):
        yield UNSPLIT
    if len(references) > 1 and all(isinstance(t, str) and "\n" not in t for t in references):
        yield _FLAT
    if not all(map(has_words, texts)):
        yield _WORDLESS
