"""Score summaries with ROUGE-1, ROUGE-2 and summary-level ROUGE-L, as F1 × 100.

FILE is JSON Lines (- is standard input), with one document on each line:

  {"candidate": TEXT, "references": [TEXT, ...]}

A TEXT is a list of sentences, or a string with one sentence a line.

settings:
  format=text|json              json adds each document's scores (default: text)
  rouge=exact|rouge-score|perl  exact equals ROUGE-1.5.5.pl without Perl (default: exact)
  seed=N                        for the bootstrap intervals (default: 0)
"""

import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from evaluation._bootstrap import bootstrap_interval
from evaluation._rouge import METRICS, Backend, check_backend, rouge, signature
from evaluation._tokens import has_words
from experiments._command import Parser, exit_status
from experiments._input_files import read_json_lines, source_name
from experiments._overrides import apply, parse_pairs
from stas_core import UserError
from stas_core._console import notice

__all__ = ["main"]

_SHAPE = '{"candidate": TEXT, "references": [TEXT, ...]}'
_SENTENCE_BREAK = re.compile(r"""(?:[a-z]{3}| )[.!?]['"”’]? +['"“‘]?\w""")
_UNSPLIT = (
    "a string seems to hold several sentences on one line. They count as one, which changes "
    "ROUGE-L. Give a list of sentences, or put each on its own line."
)
_FLAT = (
    'each string in "references" counts as a reference of its own. If they are the sentences of '
    "one, write [[...]]."
)
_WORDLESS = "a text has no ASCII letter or digit, so ROUGE can match nothing in it."


@dataclass
class _Settings:
    format: Literal["text", "json"] = "text"
    rouge: Backend = "exact"
    seed: int = 0


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("score", __doc__, "FILE")
    args = parser.split(argv)
    if len(args.operands) != 1:
        parser.error("give one FILE, or - for standard input")
    settings = apply(_Settings, parse_pairs(_Settings, args.settings))
    if settings.seed < 0:
        raise UserError(f"seed={settings.seed} is not valid. Give a whole number, 0 or more.")
    check_backend(settings.rouge)

    scores = rouge(*_read(args.operands[0]), settings.rouge)
    report = {
        **_by_metric(scores.mean(axis=0).tolist()),
        "intervals": _by_metric(bootstrap_interval(scores, settings.seed).tolist()),
        "seed": settings.seed,
        "signature": signature(settings.rouge),
        "documents": [_by_metric(row) for row in scores.tolist()],
    }
    print(json.dumps(report) if settings.format == "json" else _as_text(report))


def _read(source: str) -> tuple[list[list[str]], list[list[list[str]]]]:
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
        candidate = _sentences(record["candidate"], f"{place}: the candidate")
        references = []
        for number, text in enumerate(texts, start=1):
            references.append(_sentences(text, f"{place}: reference {number}"))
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


def _sentences(text: Any, subject: str) -> list[str]:
    if isinstance(text, str):
        return text.split("\n")
    if isinstance(text, list) and all(isinstance(sentence, str) for sentence in text):
        return text
    raise UserError(f"{subject} is not a text. Give a string, or a list of sentences as strings.")


def _doubts(candidate: str | list[str], references: list[str | list[str]]) -> Iterator[str]:
    """What is valid, but may not give the score that its author meant."""
    texts = [candidate, *references]
    if any(
        isinstance(t, str) and "\n" not in t.strip() and _SENTENCE_BREAK.search(t) for t in texts
    ):
        yield _UNSPLIT
    if len(references) > 1 and all(isinstance(t, str) and "\n" not in t for t in references):
        yield _FLAT
    if not all(map(has_words, texts)):
        yield _WORDLESS


def _by_metric(values: list[Any]) -> dict[str, Any]:
    return dict(zip(METRICS, values, strict=True))


def _as_text(report: dict[str, Any]) -> str:
    lines = [f"{'':7} {'F1':>6}  95% interval"]
    for metric in METRICS:
        low, high = report["intervals"][metric]
        lines.append(f"ROUGE-{metric[-1]} {report[metric]:6.2f}  {low:.2f} to {high:.2f}")
    lines.append(f"Documents: {len(report['documents']):,}")
    lines.append(f"Signature: {report['signature']}")
    return "\n".join(lines)


if __name__ == "__main__":
    sys.exit(exit_status(main))
