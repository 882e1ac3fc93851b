"""Making the two files that `summarizers._coverage.shipped` reads."""

from dataclasses import asdict, replace
from typing import Any

import yaml

from experiments._beyond.coverage import Coverage, FictionCoverage, NewsCoverage
from experiments._fiction.pipeline import FictionPipeline
from experiments._pipeline import Pipeline
from experiments._request import Request
from stas_core import UserError
from stas_core._console import notice
from stas_core._files import write_text
from summarizers._coverage import shipped
from summarizers._coverage.fiction import FictionConstants
from summarizers._coverage.news import NewsConstants
from summarizers._coverage.statistics import FORMAT

_CREDIT = {
    "source": "Counted in the training split of SQuALITY (Wang et al. 2022)",
    "licence": "CC BY 4.0, https://creativecommons.org/licenses/by/4.0/",
}


def calibrate(request: Request[Any]) -> None:
    """Tuning starts from the constants' defaults, so the old files have no say."""
    request = request.implying({"splits": ["validation"]})
    # Fiction has few constants and slow trials, so it keeps its profile's number of them.
    typed = {key: value for key, value in request.typed.items() if key != "sweep.trials"}
    articles = Pipeline(request.implying(NewsCoverage.implied), [])
    stories = FictionPipeline(replace(request, typed=typed).implying(FictionCoverage.implied), [])
    if articles.data.corpus.is_sample or stories.data.corpus.layout != "squality":
        raise UserError("calibrate needs real news and SQuALITY. Give data.cnndm and data.fiction.")
    fiction = FictionCoverage(stories.settings, stories.data, asdict(FictionConstants()))
    write_text(shipped.STATISTICS, fiction.learned().as_lines(**_CREDIT))
    shipped.statistics.cache_clear()
    news = NewsCoverage(articles.settings, articles.data, asdict(NewsConstants()))
    content = {"format": FORMAT, "news": _tuned(news), "fiction": _tuned(fiction)}
    heading = "# Written by `python -m experiments.calibrate`.\n"
    write_text(shipped.CONSTANTS, heading + yaml.safe_dump(content, sort_keys=False))
    shipped.constants.cache_clear()
    notice(f"Wrote {shipped.STATISTICS} and {shipped.CONSTANTS}")


def _tuned(system: Coverage) -> dict[str, Any]:
    return {
        "validation documents": len(system.data.documents("validation")),
        "trials": system.settings.sweep.trials,
        "metric": system.settings.sweep.metric,
        "constants": {name: float(f"{value:.3g}") for name, value in system.constants().items()},
    }
