"""Train one model, STAS unless you name another method, and print its file's path.

A training that was interrupted resumes, and one that is finished is not repeated.

examples:
  python -m experiments.train data.cnndm=PATH
  python -m experiments.train data.own=news.jsonl config=FILE
  python -m experiments.train profile=paper model.shuffling=false trainer.devices=4 --dry-run
  python -m experiments.train method=coverage_learned data.own=papers.jsonl data.train=all

docs/reference/settings.md lists the settings.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from experiments.command import Parser, exit_status


def _main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("train", __doc__)
    parser.add_argument("--dry-run", action="store_true", help="list the stages and their cost")
    args = parser.split(argv)

    from experiments.config.request import Request
    from experiments.config.settings import Settings
    from experiments.runner.plan import Plan
    from experiments.tracking.runs import training_runs
    from experiments.tracking.session import tracking
    from experiments.training.data import SAMPLE_WARNING, open_articles
    from experiments.training.stas import TrainedModel, training_splits
    from stas_core.console import notice
    from stas_core.store import Store

    @dataclass
    class TrainSettings(Settings):
        method: Literal["stas", "coverage_learned"] = "stas"

    request = Request.parse(TrainSettings, args.settings)
    settings = request.settings
    if settings.checkpoint:
        parser.error("train takes no checkpoint: it resumes its own work by itself")
    if settings.method == "coverage_learned":
        from experiments.runner.fitting import fit_coverage

        if path := fit_coverage(request, dry_run=args.dry_run):
            print(path.resolve(), flush=True)
        return
    if settings.options:
        parser.error(
            "options.* apply only to a table's rows. Leave them out, and configure STAS with "
            "settings such as model.* and trainer.*"
        )
    _, data = open_articles(request, training_splits(settings), Store(settings.cache_folder))
    model = TrainedModel(data)
    if Plan(data, model.splits, model.stages()).announce(args.dry_run):
        with tracking(["train"]) as session:
            print(model.path.resolve(), flush=True)
            session.record(model.settings, lambda: training_runs(model, "train"))
        if data.corpus.is_sample:
            notice(SAMPLE_WARNING)


if __name__ == "__main__":
    sys.exit(exit_status(_main))
