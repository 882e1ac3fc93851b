"""Summarize your own text with a STAS checkpoint.

A FILE is plain text, or JSON Lines with `text` or ready-split `sentences` on each line.
`-` is standard input.

examples:
  python -m experiments.summarize article.txt checkpoint=FILE
  python -m experiments.summarize docs.jsonl checkpoint=FILE sentences=5 format=json

settings (docs/summarize.md has them all):
  method=stas|stas_one_pass|lead3   stas_one_pass is a fast approximation; lead3 needs no model
  checkpoint=FILE   from `python -m experiments.train`, or one of the authors'
  sentences=3   format=text|json   long=windows|truncate   text=builtin|stanza
  rank.gamma1=0.92   rank.gamma2=0.08   rank.iterations=2   rank.attention=masked|unmasked
"""

import sys
from collections.abc import Sequence

from experiments._command import Parser, exit_status


def _main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("summarize", __doc__, "FILE ...")
    args = parser.split(argv)
    if not args.operands:
        parser.error("name a file, or - for standard input")

    from experiments._summarizing import summarize

    for block in summarize(args.operands, args.settings):
        print(block, flush=True)


if __name__ == "__main__":
    sys.exit(exit_status(_main))
