"""Tune STAS's ranking on validation in one Optuna study, and print its best trials.

Run the same command in several processes, or on several machines, and they share the study.

examples:
  python -m experiments.sweep data.cnndm=PATH sweep.trials=200
  python -m experiments.sweep space.gamma1=0.5..0.99 space.iterations=1..6 space.temperature=0.5,1,2
  python -m experiments.sweep checkpoint=FILE sweep.storage=postgresql://HOST/DB sweep.name=wide

settings, besides data.own=PATH, config=FILE and the others in docs/settings.md:
  space.gamma1, space.gamma2, space.iterations, space.temperature   LOW..HIGH, or a list
  sweep.storage   a journal file or a database URL (default: <output>/sweep/journal.log)
  sweep.name      the study's name (default: a fingerprint of what is searched)
  format=text|json
"""

import sys
from collections.abc import Sequence

from experiments._command import Parser, exit_status


def _main(argv: Sequence[str] | None = None) -> None:
    args = Parser("sweep", __doc__).split(argv)

    from experiments._sweeping import sweep
    from experiments._tracking.session import tracking

    with tracking(["sweep"]):
        sweep(args.settings)


if __name__ == "__main__":
    sys.exit(exit_status(_main))
