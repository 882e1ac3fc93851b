"""Claims and their verdicts as grids."""

from collections.abc import Sequence
from typing import Literal

from evaluation.verdicts import ONE_TRAINING, region
from reports.conditions import corpus_name, is_stand_in, seed_counts
from reports.grids import BLANK, MEASURES, without_empty_published
from reports.page import Block, Grid, Notes, Page
from reports.papers import Family, compared_rows, counted, families
from reports.positions import claim_kl_caveats
from reports.stored import Record, is_bootstrapped, supervised_in

_FAMILIES = {"paper": "The paper's claims", "ours": "Our claims", "user": "Your claims"}
_STAND_IN = "PacSum or TextRank here uses a stand-in for its published encoder."
Outcome = Literal["supported", "contradicted", "inconclusive", "untested"]


def outcome(claim: Record) -> Outcome:
    """The stored verdict, but "untested" where something stood in the way of any verdict."""
    return "untested" if claim.get("reason") not in (None, ONE_TRAINING) else claim["verdict"]


def shown_verdict(results: Record, claim: Record) -> str:
    is_withheld = outcome(claim) == "untested" and not is_bootstrapped(results)
    return "no verdict" if is_withheld else claim["verdict"]


def includes_published(claim: Record) -> bool | None:
    """Whether the claim's interval includes the published effect. None if either is missing."""
    if "interval" not in claim or claim["published"] is None:
        return None
    return claim["interval"][0] <= claim["published"] <= claim["interval"][1]


def explanation(claim: Record) -> list[str]:
    """Whole sentences: why a claim is undecided, how it meets the published effect, its caveats."""
    sentences = _why_no_verdict(claim)
    if outcome(claim) != "untested" and (includes := includes_published(claim)) is not None:
        theirs, verb = _signed(claim, claim["published"]), "includes"
        if not includes:
            is_hidden = theirs in (_signed(claim, end) for end in claim["interval"])
            verb = "misses, by less than the rounding," if is_hidden else "does not include"
        sentences.append(f"The interval {verb} the published effect, {theirs}.")
    if claim.get("reason") == ONE_TRAINING:
        sentences.append("This rests on one training run, and another seed may change the result.")
    return [*sentences, *caveats_of(claim), *claim_kl_caveats(claim)]


def caveats_of(claim: Record) -> list[str]:
    """The stored ones and, if it has its experiment's `results`, one for a stand-in encoder."""
    rows = compared_rows(claim) if "results" in claim else []
    models = [claim["results"]["models"][key] for row in rows for key in row.get("networks", [])]
    return [*claim.get("caveats", []), *[_STAND_IN] * any(map(is_stand_in, models))]


def claim_blocks(results: Sequence[Record]) -> list[Block]:
    """A grid for each family of claims that was run, and what the verdicts mean."""
    blocks = list[Block]()
    for family in (family for family in families(results) if family.was_run):
        claims = family.claims
        title = f"{_FAMILIES[claims[0]['by']]} on {family.place}"
        blocks.append(_grid(title, claims, names_experiments=len(results) > 1))
        if caveats := [text for claim in claims for text in claim_kl_caveats(claim)]:
            blocks.append(Notes(list(dict.fromkeys(caveats))))
        if lines := _remarks([claim for claim in claims if "caveats" in claim]):
            blocks.append(Page("Inconclusive claims and caveats", [Notes(lines)]))
    notes = [*not_measured([f for f in families(results) if not f.was_run]), *method_notes(results)]
    return [*blocks, Notes(notes)] if notes else blocks


def not_measured(some: Sequence[Family]) -> list[str]:
    """One line for each family's claims that have no interval."""
    lines = []
    for family in some:
        if left := [claim for claim in family.claims if "interval" not in claim]:
            texts = ", ".join(dict.fromkeys(f"“{claim['text']}”" for claim in left))
            verb = "were" if len(left) > 1 else "was"
            count = counted(len(left), "claim")
            lines.append(f"{count} on {family.corpus} {verb} not measured: {texts}.")
    return lines


def method_notes(results: Sequence[Record]) -> list[str]:
    """How the measured claims were judged."""
    measured = [c for family in families(results) for c in family.claims if "interval" in c]
    old = [claim for claim in measured if is_bootstrapped(claim["results"])]
    new = [claim for claim in measured if not is_bootstrapped(claim["results"])]
    notes = [note(own) for note, own in ((_method, new), (_released_method, old)) if own]
    if len(notes) > 1:
        names = ", ".join(dict.fromkeys(claim["results"]["experiment"] for claim in old))
        notes[1] = f"An earlier release judged the claims of {names} as follows. {notes[1]}"
    if any(claim["split"] == "validation" for claim in measured):
        notes[-1] += " Validation is the tuning data, so tuned systems' scores are optimistic."
    return notes


def supervised_remark(rows: Sequence[str]) -> list[str]:
    return [f"supervised: {', '.join(dict.fromkeys(rows))}"] if rows else []


def _why_no_verdict(claim: Record) -> list[str]:
    if outcome(claim) == "untested":
        return [f"This claim gets no verdict: {claim['reason']}."]
    if outcome(claim) != "inconclusive":
        return []
    low, high = (_signed(claim, end) for end in claim["interval"])
    sentences = [
        _why_undecided(claim),
        f"The interval excludes effects below {low} and above {high}.",
    ]
    return sentences + (_remedy(claim) if "seeds_needed" in claim else [])


def _why_undecided(claim: Record) -> str:
    (low, high), (least, most) = claim["interval"], region(claim["expect"], claim["margin"])
    ends = [end for end in (least, most) if low <= end <= high]
    if not ends:
        verb = "agrees" if least < low and high < most else "disagrees"
        rivals = len(claim["rivals"]) if verb != "agrees" else 1
        shared = f", and it has {rivals} rivals" if rivals > 1 else ""
        return (
            f"The whole 95% interval {verb} with the claim, but a verdict must allow for "
            f"multiple testing: this is one of {claim['family']} claims{shared}. So it needs a "
            f"p-value below {claim['p_needed']:.2g}, and has {claim['p']:.2g}."
        )
    if not low <= 0 <= high:
        return (
            f"The interval excludes 0, but it includes {_signed(claim, ends[0])}, which is the "
            "claim's threshold."
        )
    return "The interval holds effects that fit the claim and some that do not."


def _remedy(claim: Record) -> list[str]:
    if claim["seeds"] is None:
        return ["The claim involves no trained network, so only more documents could settle it."]
    if claim["seeds"] == 1:
        return ["With one seed, we cannot estimate how many seeds would settle it."]

    def outlook(seeds: int | None) -> str:
        if seeds is None:
            return "no number of seeds would settle it, because the documents vary too much"
        if seeds == claim["seeds"]:
            return f"these {seeds} seeds would usually have settled it"
        return f"about {float(f'{seeds:.2g}'):,.0f} seeds would settle it"

    ours, theirs = (outlook(claim[key]) for key in ("seeds_needed", "seeds_needed_if_published"))
    if claim["published"] is not None and ours == theirs:
        return [f"Whether the true effect is the measured or the published one, {ours}."]
    sentences = [f"If the true effect is the measured one, {ours}."]
    if claim["published"] is not None:
        sentences.append(f"If it is the published one, {theirs}.")
    return sentences


def _remarks(claims: Sequence[Record]) -> list[str]:
    """Claims share their models, so each caveat is given once."""
    lines, holders = [], dict[str, list[str]]()
    for claim in claims:
        is_repeated = sum(other["text"] == claim["text"] for other in claims) > 1
        name = f"“{claim['text']}”" + f" ({MEASURES[claim['measure']]})" * is_repeated
        if outcome(claim) == "inconclusive":
            lines.append(f"{name} is inconclusive. {' '.join(_why_no_verdict(claim))}")
        for caveat in caveats_of(claim):
            holders.setdefault(caveat, []).append(name)
    return lines + [f"{text} This bears on {', '.join(own)}." for text, own in holders.items()]


def _method(claims: Sequence[Record]) -> str:
    method = claims[0]["results"]["verdicts"]
    return (
        "As in the tables, each claim has a 95% interval over documents and seeds. A verdict is "
        "stricter: Holm's correction limits the chance of any wrong verdict in a family of claims "
        f"to {method['error_rate']:.0%}, which the tables share in proportion to their claims. "
        f"A family's size is {_sizes(claims)}. A claim is supported "
        "if, after that correction, its interval lies wholly inside the range that it predicts, "
        "and contradicted if the interval lies wholly outside. Two scores within "
        f"{method['margin']} of each other count as the same."
    )


def _released_method(claims: Sequence[Record]) -> str:
    method = claims[0]["results"]["verdicts"]
    note = (
        "A claim is supported if its interval lies wholly inside the range that it predicts, and "
        f"contradicted if the interval lies wholly outside. Two scores within {method['margin']} "
        "of each other count as the same. These intervals cover documents and seeds, and allow a "
        f"{method['error_rate']:.0%} chance of any wrong verdict in a family of claims, whose size "
        f"is {_sizes(claims)}."
    )
    if seeds := seed_counts(claim.get("seeds") or 1 for claim in claims):
        note += (
            f" With {seeds} seeds they are wide, so inconclusive does not mean that there "
            "is no difference. More seeds narrow them."
        )
    return note


def _sizes(claims: Sequence[Record]) -> str:
    sizes = (
        f"{claim['family']} for {_FAMILIES[claim['by']].lower()} on "
        f"{corpus_name(claim['results'], claim['dataset'])}"
        for claim in claims
    )
    return "; ".join(dict.fromkeys(sizes))


def _signed(claim: Record, value: float) -> str:
    return f"{value:+.{3 if claim['measure'] in ('kl', 'r2') else 2}f}"


def _grid(title: str, claims: Sequence[Record], *, names_experiments: bool) -> Grid:
    header = ["Claim", "Verdict", "Effect", "Measured", "Published"]
    rows = list(map(_cells, claims))
    if any(claim.get("includes_published") is not None for claim in claims):
        header.append("In our interval")
        answers = ({True: "yes", False: "no", None: BLANK}[includes_published(c)] for c in claims)
        rows = [[*row, answer] for row, answer in zip(rows, answers, strict=True)]
    if names_experiments:
        header.append("Experiment")
        rows = [
            [*row, claim["results"]["experiment"]] for row, claim in zip(rows, claims, strict=True)
        ]
    grid = Grid(title, header, rows, text_columns=3)
    return without_empty_published(claims[0]["results"], grid, claims[0]["dataset"])


def _cells(claim: Record) -> list[str]:
    results, remarks, measured = claim["results"], [], BLANK
    if len(claim["rivals"]) > 1 and "second" in claim:
        remarks.append(f"shown against its toughest rival, {claim['second']}")
    if claim["by"] == "user" and claim["margin"] != results["verdicts"]["margin"]:
        remarks.append(f"with a margin of {claim['margin']:g}")
    remarks += supervised_remark(supervised_in(results, claim))
    if "interval" in claim:
        values = (claim["difference"], *claim["interval"])
        measured = "{} [{}, {}]".format(*(_signed(claim, value) for value in values))
    return [
        claim["text"] + (f" ({'; '.join(remarks)})" if remarks else ""),
        shown_verdict(results, claim) + (f" ({claim['reason']})" if claim["reason"] else ""),
        MEASURES[claim["measure"]] + (" difference" if claim["rivals"] else " itself"),
        measured,
        BLANK if claim["published"] is None else _signed(claim, claim["published"]),
    ]
