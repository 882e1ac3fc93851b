"""Measure speed and peak memory on this machine, beside other implementations.

Each contender gets a process of its own. Run it while the machine is idle.

benchmarks (default: all):
  rouge      exact ROUGE beside the Perl script, rouge-score and rouge-score-rs
  sweep      a study beside one that rescores each trial with rouge-score-rs
  ranking    exact and one-pass ranking with the paper's model, beside the authors' procedure
  training   a step of the paper's model, beside padded batches with eager attention
  beam       our beam search beside Transformers' generate, with the same weights
  prepare    splitting and tokenising ten times the articles
  textrank   sentence TextRank on stories, beside sumy's
  long_story each fiction scorer on a story, and on one ten times as long
  summarize  the command with its default method: an article, a batch of them, and a book
  table2     the quick Table 2 from a cold cache, with its ROUGE, beside the released commit
  small      the small model's trainings and ranked articles a minute, beside the released commit,
             on an idle machine and with one core busy

settings, besides data.*, model.*, trainer.accelerator and the others in docs/reference/settings.md:
  pairs=FILE   summaries in `score`'s format (default: LEAD-3 on the test split)
  size.pairs   size.sweep=4365   size.trials=100
  size.ranking=2   size.training=1   size.rounds=2   size.prepare=2000   size.stories=5
  size.articles=1000   size.book=100000   size.small=256   size.steps=80   size.tokens=60
  released=PATH   a checkout of the released commit (default: from git's history)
  format=text|json
"""

import sys
from collections.abc import Sequence

from experiments.command import Parser, exit_status


def _main(argv: Sequence[str] | None = None) -> None:
    args = Parser("benchmark", __doc__, "[NAME ...]").split(argv)

    from experiments.benchmarks.suite import run_benchmarks

    run_benchmarks(args.operands, args.settings)


if __name__ == "__main__":
    sys.exit(exit_status(_main))
