"""Score summaries with ROUGE-1, ROUGE-2 and summary-level ROUGE-L, as F1 × 100.

FILE is JSON Lines, CSV or parquet (- is standard input), with one document in each row:

  {"candidate": TEXT, "references": [TEXT, ...]}

A TEXT is a list of sentences, or a string with one sentence a line. If no string has a line break,
the built-in splitter finds their sentences.

Of several FILEs, the first holds the candidates and each other a reference, a summary a line:

  python -m experiments.score test.hypo test.target

settings:
  format=text|json              json adds each document's scores (default: text)
  rouge=exact|rouge-score|perl  exact equals ROUGE-1.5.5.pl without Perl (default: exact)
  candidate_column=NAME         if it is not candidate, prediction, hypothesis or the like
  reference_column=NAME,...     if it is not references, summary, target or the like
  reference_list=sentences|references   what a flat list holds (default: by the column's name)
  split=false                   never split a string, except at its line breaks
  config=FILE                   these settings, in YAML or JSON
  seed=N                        for the bootstrap intervals (default: 0)
"""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from evaluation.scoring import METRICS, Backend, by_metric, check_backend, rouge, signature
from evaluation.significance import bootstrap_interval
from experiments.command import Parser, exit_status
from experiments.config.values import bounded, build
from experiments.config.words import parse_pairs
from experiments.scored_files import Layout, read_pairs
from experiments.scored_texts import SPLITTER


@dataclass(frozen=True)
class _Settings(Layout):
    format: Literal["text", "json"] = "text"
    rouge: Backend = "exact"
    seed: int = bounded(0, 0)


def _main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("score", __doc__, "FILE [REFERENCES ...]")
    args = parser.split(argv)
    if not args.operands:
        parser.error("give one FILE of rows, or a file of candidates and one of references")
    settings = build(_Settings, parse_pairs(_Settings, args.settings))
    check_backend(settings.rouge)

    pairs = read_pairs(args.operands, settings)
    scores = rouge(pairs.candidates, pairs.references, settings.rouge)
    splitting = "|split:builtin-{rules}+{sentencex}".format(**SPLITTER.identity())
    report = {
        **by_metric(scores.mean(axis=0)),
        "intervals": by_metric(bootstrap_interval(scores, settings.seed)),
        "seed": settings.seed,
        "signature": signature(settings.rouge) + splitting * pairs.is_split,
        "notes": pairs.notes,
        "documents": [by_metric(row) for row in scores],
    }
    print(json.dumps(report) if settings.format == "json" else _as_text(report))


def _as_text(report: dict[str, Any]) -> str:
    lines = [f"{'':7} {'F1':>6}  95% interval"]
    for metric in METRICS:
        low, high = report["intervals"][metric]
        interval = f"{low:.2f} to {high:.2f}" if report["documents"][1:] else "needs two documents"
        lines.append(f"ROUGE-{metric[-1]} {report[metric]:6.2f}  {interval}")
    lines.append(f"Documents: {len(report['documents']):,}")
    lines.append(f"Signature: {report['signature']}")
    return "\n".join(lines)


if __name__ == "__main__":
    sys.exit(exit_status(_main))
