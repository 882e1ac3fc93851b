"""Tune a method on validation in one Optuna study, and print its best trials.

By default it tunes STAS's ranking. A search over training settings trains a model for each trial,
and prunes the poor ones early. Run the same command in several processes, or on several machines,
and they share the study.

examples:
  python -m experiments.sweep data.cnndm=PATH sweep.trials=200
  python -m experiments.sweep space.gamma1=0.5..0.99 space.iterations=1..6 space.temperature=0.5,1,2
  python -m experiments.sweep space.optim.sentence_lr=log:1e-4..1e-2 space.model.layers=1,2,4
  python -m experiments.sweep method=mine.py:longest space.decay=0..2
  python -m experiments.sweep checkpoint=FILE sweep.storage=postgresql://HOST/DB sweep.name=wide

settings, besides data.own=PATH, config=FILE and the others in docs/reference/settings.md:
  method          a row's id, a method, FILE.py:NAME, or a row of TABLE (default: stas)
  space.NAME      any setting or option that the method reads: LOW..HIGH, log:LOW..HIGH, or a list
  sweep.storage   a journal file or a database URL (default: <output>/sweep/journal.log)
  sweep.name      the study's name (default: a fingerprint of what is searched)
  format=text|json
"""

import json
import sys
from collections.abc import Sequence

from experiments.command import Parser, exit_status


def _main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("sweep", __doc__, "[TABLE]")
    args = parser.split(argv)
    if len(args.operands) > 1:
        parser.error("name one table, or none")

    from experiments.config.request import Request
    from experiments.runner.study import SweepCommandSettings, as_text, sweep
    from experiments.tracking.runs import study_runs
    from experiments.tracking.session import tracking

    request = Request.parse(SweepCommandSettings, args.settings)
    with tracking(["sweep"]) as session:
        system, study = sweep(request, next(iter(args.operands), None))
        is_json = request.settings.format == "json"
        print(json.dumps(study) if is_json else as_text(system, study), flush=True)
        session.record(system.settings, lambda: study_runs(system, study))


if __name__ == "__main__":
    sys.exit(exit_status(_main))
