"""Pre-train one STAS model and print its checkpoint's path.

A training that was interrupted resumes, and one that is finished is not repeated.

examples:
  python -m experiments.train data.cnndm=PATH
  python -m experiments.train data.own=news.jsonl config=FILE
  python -m experiments.train profile=paper model.shuffling=false trainer.devices=4 --dry-run

docs/settings.md lists the settings.
"""

import sys
from collections.abc import Sequence

from experiments._command import Parser, exit_status


def _main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("train", __doc__)
    parser.add_argument("--dry-run", action="store_true", help="list the stages and their cost")
    args = parser.split(argv)

    from experiments._config.request import Request
    from experiments._config.settings import Settings
    from experiments._costs.plan import Plan
    from experiments._data import SAMPLE_WARNING, open_data
    from experiments._networks.models import TrainedModel, training_splits
    from experiments._tracking.session import tracking
    from experiments._tracking.trainings import Training
    from stas_core.console import notice
    from stas_core.store import Store

    request = Request.parse(Settings, args.settings)
    settings = request.settings()
    if settings.checkpoint:
        parser.error("train takes no checkpoint: it resumes its own work by itself")
    _, data = open_data(request, training_splits(settings), Store(settings.cache_folder))
    model = TrainedModel(data.settings, data)
    if Plan.of_model(data, model).announce(args.dry_run):
        with tracking(["train"]) as session:
            print(model.path.resolve(), flush=True)
            session.record(
                model.settings, lambda: Training.of_model(model, data, model.card).runs("train")
            )
        if data.corpus.is_sample:
            notice(SAMPLE_WARNING)


if __name__ == "__main__":
    sys.exit(exit_status(_main))
