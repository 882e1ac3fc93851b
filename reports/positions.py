"""What a KL divergence from the oracle's positions does and does not show."""

from collections.abc import Sequence

from reports.stored import Record

KL_BLINDNESS = (
    "KL compares only how often each position is picked over all the articles, so a system that "
    "never reads the text can have the lowest KL."
)
_MEANING = (
    "A lower KL means that the positions of a system's picks are distributed more like the "
    "oracle's positions. It is no evidence that the system picks better sentences."
)


def kl_caveat(rows: Sequence[Record], subject: str = "stas") -> str:
    """With the figures of random picks beside the subject's, if `rows`, of one split, have both."""
    measured = {row["id"]: row for row in rows if "kl" in row}
    own, chance = measured.get(subject), measured.get("random")
    # A user's table may give the id to any method, and then has its own label for it.
    if own is None or chance is None or own is chance or chance["label"] != "random":
        return _MEANING
    kl = _beside("KL", chance["kl"], own["kl"], digits=3)
    rouge = _beside("ROUGE-1", chance["rouge1"], own["rouge1"], digits=2)
    return f"{_MEANING} Compared with {own['label']} here, random picks have {kl}, and {rouge}."


def claim_kl_caveats(claim: Record) -> list[str]:
    """Of a claim that has its experiment's `results`. One on another measure has none."""
    if claim["measure"] != "kl" or "interval" not in claim:
        return []
    place = claim["dataset"], claim["split"]
    rows = claim["results"]["rows"] if "results" in claim else []
    return [kl_caveat([r for r in rows if (r["dataset"], r["split"]) == place], claim["first"])]


def _beside(measure: str, first: float, second: float, digits: int) -> str:
    """By the figures as they are shown."""
    shown = [f"{value:.{digits}f}" for value in (first, second)]
    if shown[0] == shown[1]:
        return f"the same {measure}, {shown[0]}"
    return f"a {'lower' if first < second else 'higher'} {measure}, {' against '.join(shown)}"
