"""Making the two files that `summarizers.coverage.shipped` reads."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from datamodules.corpora.corpus import Split
from experiments.config.request import Request
from experiments.methods.base import Record
from experiments.methods.coverage import CoverageSystem, FictionCoverage, NewsCoverage
from experiments.runner.pipeline import Pipeline, request_for
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import file_digest, write_text
from summarizers.coverage import shipped as shipped
from summarizers.coverage.fiction import FictionConstants
from summarizers.coverage.news import NewsConstants, NewsRates
from summarizers.coverage.terms import FORMAT

_CREDIT = {
    "source": "Counted in the training split of SQuALITY (Wang et al. 2022)",
    "licence": "CC BY 4.0, https://creativecommons.org/licenses/by/4.0/",
}


def calibrate(request: Request[Any]) -> None:
    """Tuning starts from the constants' defaults, so the old files have no say."""
    if request.settings.slurm.tasks:
        raise UserError(
            "slurm.tasks distributes a table's rows for the `run` command, but calibrate has no "
            "rows. Leave slurm.tasks out, and submit the command itself with sbatch."
        )
    request = request.implying({"splits": ["validation"]})
    # Fiction has few constants and slow trials, so it keeps its profile's number of them.
    of_stories = request_for("fiction", request.without("sweep.trials"))
    articles = Pipeline(request.implying(NewsCoverage.implied), []).open()
    stories = Pipeline(of_stories.implying(FictionCoverage.implied), []).open()
    if articles.data.corpus.is_sample or stories.data.corpus.layout != "squality":
        raise UserError("calibrate needs real news and SQuALITY. Give data.cnndm and data.fiction.")
    summarized = stories.data.for_row(stories.settings, supervised=True)
    fiction = FictionCoverage(summarized, asdict(FictionConstants()))
    folder = articles.settings.output_folder / "calibration"
    terms, constants = (folder / path.name for path in (shipped.STATISTICS, shipped.CONSTANTS))
    constants.unlink(missing_ok=True)  # written last, so that the two are always of one run
    write_text(terms, fiction.learned().as_lines(**_CREDIT))
    news = _NewsWithTerms(articles, terms)
    content = {"format": FORMAT, "news": _tuned(news), "fiction": _tuned(fiction)}
    heading = "# Written by `python -m experiments.calibrate`.\n"
    write_text(constants, heading + yaml.safe_dump(content, sort_keys=False))
    notice(
        f"Wrote {terms.name} and {constants.name} in {folder}. Nothing reads them there. To adopt "
        "them, copy both into summarizers/coverage in a checkout, and install that."
    )


class _NewsWithTerms(NewsCoverage):
    """Tuned beside the new statistics, as it will be used, and not beside the shipped ones."""

    def __init__(self, articles: Pipeline, terms: Path) -> None:
        super().__init__(articles.data, asdict(NewsConstants()))
        self._digest = file_digest(terms)
        self._model = NewsRates(self.texts("validation"), shipped.read_terms(terms))

    def model(self, split: Split) -> NewsRates:
        return self._model

    def cache_key(self, split: Split) -> Record:
        return super().cache_key(split) | {"english": self._digest}


def _tuned(system: CoverageSystem) -> Record:
    return {
        "validation documents": len(system.data.documents("validation")),
        "trials": system.settings.sweep.trials,
        "metric": system.settings.sweep.metric,
        "constants": {name: float(f"{value:.3g}") for name, value in system.constants().items()},
    }
