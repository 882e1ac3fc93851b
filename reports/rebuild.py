"""Checking the stored intervals and verdicts, by working them out from each document's scores."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from evaluation.learning import Networks
from evaluation.measured import (
    Measured,
    paired_difference,
    position_figures,
    regression_figures,
    rouge_figures,
)
from evaluation.verdicts import judge
from reports.scores import Place, measured_rows, read_scores
from reports.stored import REMEDY, RESULTS, Experiment, Record, is_bootstrapped, readable
from stas_core import UserError
from stas_core.console import notice

_Rebuilt = tuple[str, Record, Record]  # what it is, as it is stored, and as its scores give it


def check_figures(experiments: Sequence[Experiment]) -> None:
    """It says which experiments it could check, and stops at a figure that is not its scores'."""
    checked, unchecked = [], []
    for experiment in (each for each in experiments if measured_rows(each.results)):
        with readable(experiment.folder):
            scores = None if is_bootstrapped(experiment.results) else read_scores(experiment)
            if scores is None:
                unchecked.append(experiment.folder.name)
                continue
            claimed = ((claim["dataset"], claim["split"]) for claim in experiment.results["claims"])
            for place in dict.fromkeys([*scores, *claimed]):
                _check(experiment, place, scores.get(place, {}))
            checked.append(experiment.folder.name)
    if checked:
        notice(
            "Worked out every interval and verdict again from each document's scores, and all "
            f"agree with those stored: {', '.join(checked)}."
        )
    if unchecked:
        notice(
            "These experiments have no scores-*.npz files, so their figures cannot be checked and "
            f"are shown as they were stored: {', '.join(unchecked)}."
        )


def _check(experiment: Experiment, place: Place, rows: Mapping[str, Measured]) -> None:
    results = experiment.results
    stored = {key[2]: row for key, row in measured_rows(results).items() if key[:2] == place}
    for what, old, new in (*_rows(results, stored, rows), *_claims(results, place, stored, rows)):
        for key, was, now in _disagreements(old, new):
            raise UserError(
                f"{experiment.folder / RESULTS} disagrees with each document's scores: {what} on "
                f"{' '.join(place)} has {key} {was!r}, and they give {now!r}. {REMEDY}"
            )


def _rows(
    results: Record, stored: Mapping[str, Record], rows: Mapping[str, Measured]
) -> Iterator[_Rebuilt]:
    for name, record in stored.items():
        own = rows[name]
        figures = rouge_figures(own)
        for key, value in record.items():
            if isinstance(value, Mapping) and "from" in value:
                figures[key] = paired_difference(own, rows[value["from"]])
        if own.positions is not None:
            figures |= position_figures(own, rows.get("oracle"))
        yield f"row {name}", record, figures
        if own.regression is not None:
            yield "the SVR", results["exhibits"]["svr"], regression_figures(own)


def _claims(
    results: Record, place: Place, stored: Mapping[str, Record], rows: Mapping[str, Measured]
) -> Iterator[_Rebuilt]:
    claims = [claim for claim in results["claims"] if (claim["dataset"], claim["split"]) == place]
    networks = {
        name: Networks({key: results["models"][key] for key in row["networks"]}, row["seeds"])
        for name, row in stored.items()
    }
    is_sample = bool(rows) and results["data"][place[0]]["sample"]
    judged = judge(claims, rows, networks, lambda claim, _: claim["published"], is_sample=is_sample)
    for old, new in zip(claims, judged, strict=True):
        # Caveats are counted, as another release may word them differently.
        old, new = ({**each, "caveats": len(each.get("caveats", []))} for each in (old, new))
        yield f"the claim {old['id']}", old, new


def _disagreements(old: Any, new: Any, key: str = "") -> Iterator[tuple[str, Any, Any]]:
    """What is stored may have more keys. The last digits depend on the processor."""
    if isinstance(new, Mapping) and isinstance(old, Mapping):
        for name, value in new.items():
            yield from _disagreements(old.get(name), value, f"{key}.{name}".lstrip("."))
    elif isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        for i, pair in enumerate(zip(old, new, strict=True)):
            yield from _disagreements(*pair, f"{key}[{i}]")
    elif isinstance(new, float) and isinstance(old, float | int):
        if not math.isclose(old, new, rel_tol=1e-6, abs_tol=1e-8):
            yield key, old, new
    elif old != new:
        yield key, old, new
