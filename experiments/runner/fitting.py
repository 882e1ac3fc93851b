"""`train method=coverage_learned`: the model that a table's row would fit, with no table."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from experiments.config.request import Request
from experiments.config.tables import shared_row
from experiments.methods.learned import CoverageLearned
from experiments.runner.pipeline import request_for
from experiments.runner.plan import Plan
from experiments.training.data import SAMPLE_WARNING, open_articles, open_fiction_stories
from experiments.training.learned import FittedCoverage
from stas_core import UserError
from stas_core.console import notice
from stas_core.store import Store
from summarizers.coverage.learned import Choosing, Fitting

_NAME = "coverage_learned"


def fit_coverage(request: Request[Any], *, dry_run: bool) -> Path | None:
    """All of a user's own training texts are used, unless `data.train` says otherwise."""
    if request.settings.data.own:
        request = request.implying({"data.train": "all"})
    request = request_for(request.settings.dataset, request)
    settings, genre = request.settings, request.settings.corpus_genre
    options = {key.removeprefix(f"{_NAME}."): value for key, value in settings.options.items()}
    for key in (each.name for each in fields(Choosing) if each.name in options):
        raise UserError(
            f"options.{key} does not affect how the model is fitted. Pass it to the summarize "
            "command instead."
        )
    method = CoverageLearned(replace(shared_row(_NAME), options=options), request, genre)
    opener = open_fiction_stories if genre == "fiction" else open_articles
    request, corpus = opener(request, ["train"], Store(settings.cache_folder))
    data = corpus.for_row(request.settings, supervised=True)
    fitted = FittedCoverage(data, method.part(Fitting))
    if not Plan(data, ["train"], fitted.stages()).announce(dry_run):
        return None
    notice(f"The model learned from {fitted.model.articles:,} texts and their summaries.")
    if data.corpus.is_sample:
        notice(SAMPLE_WARNING)
    return fitted.path
