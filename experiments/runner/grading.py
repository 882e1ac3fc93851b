"""Whether a run is the paper's own, and if so whether a figure matches the published one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from experiments.runner.pipeline import Pipeline
from reports.conditions import PAPER_PARAMETERS, is_papers_count
from stas_core.settings import INCIDENTAL

TOLERANCE = 0.3  # ROUGE points, either way
# With these changed, a run is another draw of the same recipe, or has no bearing on the news.
_SAME_RECIPE = (
    *INCIDENTAL,
    *("seed", "data.seed", "trainer.compile", "trainer.deterministic"),
    *("trainer.precision", "rank.precision"),
    *("fiction.", "data.summary_list", "data.validation_share", "data.test_share"),
)
_PAPERS_VARIANTS = ("shuffling", "sentence_positions", "restart_positions", "seed")


def grade(measured: Sequence[float], published: Sequence[float]) -> str:
    """A higher score is a miss too: it would be another system's."""
    gaps = (round(abs(a - b), 9) for a, b in zip(measured, published, strict=True))
    return "match" if max(gaps) <= TOLERANCE else "miss"


def why_ungraded(pipeline: Pipeline) -> str | None:
    settings = pipeline.settings
    if settings.dataset == "own":
        return "the paper has none for this corpus"
    if settings.dataset == "fiction":
        return "the paper names neither its stories nor its ROUGE variant"
    if settings.profile != "paper" or settings.data.bundled:
        return "only a full run of the paper profile is"
    recipe = {"profile": "paper", "dataset": settings.dataset}
    papers = replace(pipeline.request, typed=recipe, implied={}).settings.flat()
    ours = settings.flat() | {"rouge": settings.rouge.replace("perl", "exact")}
    changed = [key for key in ours if ours[key] != papers[key] and not key.startswith(_SAME_RECIPE)]
    changed += [f"options.{key}" for key in settings.options]
    if changed:
        return f"{', '.join(changed)} {'differ' if len(changed) > 1 else 'differs'} from the paper"
    for split in pipeline.splits:
        if not is_papers_count(settings.dataset, split, len(pipeline.data.documents(split))):
            return f"the {split} split is not the paper's size"
    if pipeline.checkpoint:
        card = pipeline.checkpoint.card
        facts = card.training
        is_whole = facts.get("source") == "fairseq" or (
            (facts["profile"], facts["dataset"]) == ("paper", settings.dataset)
            and (facts["steps"], facts["batch_size"])
            == (papers["trainer.max_steps"], papers["trainer.batch_size"])
            and is_papers_count(settings.dataset, "train", facts["articles"])
        )
        if not is_whole or card.parameters not in PAPER_PARAMETERS:
            return "the checkpoint is not of the paper's size and training"
        return _departure(facts)
    return None


def _departure(facts: Mapping[str, Any]) -> str | None:
    """What a Lightning checkpoint's card says that the paper did not do."""
    if changed := [name for name in facts.get("overrides", {}) if name not in _PAPERS_VARIANTS]:
        return f"the checkpoint was trained with another {', '.join(changed)} than the paper's"
    if facts.get("supervised"):
        return "the checkpoint learned from summaries"
    if "class" in facts:
        return "the checkpoint was trained by a subclass of Stas"
    if "continued_from" in facts:
        return "the checkpoint was fine-tuned from another one"
    return None
