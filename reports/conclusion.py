"""The answer that a report opens with, and that the terminal ends with."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import median

from reports.claims import caveats_of, includes_published, outcome
from reports.glossary import Glossary
from reports.grids import MEASURES
from reports.learning import main_learning
from reports.page import Notes, Page
from reports.papers import (
    OURS,
    STAS,
    YOURS,
    Family,
    Subject,
    absent_papers,
    counted,
    listed,
    rests_on_small_model,
    subjects,
)
from reports.positions import claim_kl_caveats
from reports.scaling import short_trends
from reports.scope import main_scores, models_used, not_tested, what_was_run
from reports.stored import Record, supervised_in

CAVEAT = "†"
_OF_A_PAPER = {
    "supported": "Reproduced",
    "contradicted": "Did not reproduce",
    "inconclusive": "Inconclusive",
}


@dataclass(frozen=True)
class Finding:
    label: str
    text: str = ""
    claims: Sequence[str] = ()  # which follow the text as a list
    tone: str = "plain"  # or a claim's outcome, or "warning"

    def line(self) -> str:
        claims = "; ".join(self.claims) + "." * bool(self.claims)
        return " ".join(filter(None, [f"{self.label}:", self.text, claims]))


@dataclass(frozen=True)
class Answer:
    """All that the conclusion says of one paper, of our methods, or of the user's work."""

    subject: Subject
    headline: str
    findings: list[Finding] = field(default_factory=list)

    def page(self) -> Page:
        title = ": ".join(filter(None, [self.subject.title, self.subject.citation]))
        return Page(title, [Notes([self.headline, *(each.line() for each in self.findings)])])


def answers(results: Sequence[Record]) -> list[Answer]:
    """The papers that were run, those that were not, and then the rest."""
    present, glossary = subjects(results), Glossary()
    has_papers = any(each.is_paper for each in present)
    found = [
        # Beside a paper, our own methods get a line. The forest plot has their claims.
        Answer(each, _headline(each))
        if each.name == OURS and has_papers
        else Answer(each, _headline(each), _explained(each, glossary))
        for each in present
    ]
    absent = [
        Answer(each, "None of its tables is in these results.") for each in absent_papers(present)
    ]
    return sorted([*found, *absent], key=lambda answer: not answer.subject.is_paper)


def has_caveat(claim: Record) -> bool:
    """A verdict with a reason holds only for the one training that was made."""
    caveats = caveats_of(claim) or claim_kl_caveats(claim)
    return outcome(claim) != "untested" and bool(caveats or claim["reason"])


def _headline(subject: Subject) -> str:
    sentences = [_tally(family) for family in subject.families if family.was_run]
    if subject.name == OURS and any(supervised_in(c["results"], c) for c in subject.claims):
        sentences.append("Some compare a supervised method, and the table of verdicts marks those.")
    if any(map(rests_on_small_model, subject.claims)):
        missed = max((len(each.missed()) for each in main_learning(subject.results)), default=0)
        ending = f", and it misses {missed} of our aims for its validation scores" if missed else ""
        sentences.append(f"STAS here is a small model, not the paper's{ending}.")
    return " ".join(sentences) or "These results test no claim."


def _tally(family: Family) -> str:
    counts, total = Counter[str](map(outcome, family.claims)), len(family.claims)

    def state(name: str, count: int) -> str:
        if name == "untested":
            return "get no verdict" if count > 1 else "gets no verdict"
        return f"{'are' if count > 1 else 'is'} {name}"

    claims = f"{counted(total, 'claim') if total > 1 else 'one claim'} on {family.corpus}"
    if len(counts) == 1:
        return f"The {claims} {state(outcome(family.claims[0]), total)}."
    names = ["supported", "contradicted", *filter(counts.get, ["inconclusive", "untested"])]
    parts = (f"{counts[name] or 'none'} {state(name, counts[name])}" for name in names)
    return f"Of {claims}, {listed(parts)}."


def _explained(subject: Subject, glossary: Glossary) -> list[Finding]:
    """A user's words are left as they are."""
    findings = [each for each in _findings(subject) if each.text or each.claims]
    if subject.name == YOURS:
        return findings
    return [
        replace(
            each, text=glossary.glossed(each.text), claims=[*map(glossary.glossed, each.claims)]
        )
        for each in findings
    ]


def _findings(subject: Subject) -> Iterator[Finding]:
    learned = main_learning(subject.results)
    models = models_used(subject)
    models += (each.sentence(is_one_of_several=len(learned) > 1) for each in learned)
    is_weak = any(each.missed() for each in learned)
    yield Finding("What was run", " ".join(what_was_run(subject)))
    yield Finding("The models", " ".join(models), tone="warning" if is_weak else "plain")
    if subject.name == STAS:
        yield Finding("The scores", " ".join(main_scores(subject)))
    families = [family for family in subject.families if family.was_run]
    for family in families:
        yield from _verdicts(subject, family, f"On {family.corpus}:" * (len(families) > 1))
    yield Finding("More training", " ".join(short_trends(subject.results)))
    yield Finding("Read with care", " ".join(_cautions(subject)))
    yield Finding("Not tested", " ".join(not_tested(subject)))


def _verdicts(subject: Subject, family: Family, where: str) -> Iterator[Finding]:
    """On a user's corpus a claim may hold, but nothing is reproduced."""
    is_papers = subject.is_paper and family.claims[0]["dataset"] != "own"
    for verdict, label in _OF_A_PAPER.items():
        if claims := [claim for claim in family.claims if outcome(claim) == verdict]:
            label = label if is_papers else verdict.capitalize()
            yield Finding(label, where, _texts(claims, family), verdict)
    reasons: dict[str, list[Record]] = {}
    for claim in (claim for claim in family.claims if outcome(claim) == "untested"):
        reasons.setdefault(claim["reason"], []).append(claim)
    for reason, claims in reasons.items():
        text = f"{where} {'These get' if len(claims) > 1 else 'This gets'} no verdict ({reason}):"
        yield Finding("Not judged", text.strip(), _texts(claims, family), "untested")


def _texts(claims: Sequence[Record], family: Family) -> list[str]:
    """A claim that is made for several measures says which are meant."""
    groups: dict[str, list[Record]] = {}
    for claim in claims:
        groups.setdefault(claim["text"], []).append(claim)
    texts = []
    for text, own in groups.items():
        if len({claim["measure"] for claim in family.claims if claim["text"] == text}) > 1:
            text += f" in {listed(dict.fromkeys(MEASURES[claim['measure']] for claim in own))}"
        texts.append(text + CAVEAT * any(map(has_caveat, own)))
    return texts


def _cautions(subject: Subject) -> Iterator[str]:
    """The fiction paper's effects are of other stories, so their sizes are not compared."""
    tested = [claim for claim in subject.claims if outcome(claim) != "untested"]
    known = [each for each in map(includes_published, tested) if each is not None]
    reaches = [
        (c["interval"][1] - c["interval"][0]) / 2 for c in tested if c["measure"] == "rouge1"
    ]
    if len(reaches) > 1 and subject.name == STAS:
        yield (
            f"The claims' ROUGE-1 intervals are ±{median(reaches):.2f} at the median, and "
            f"±{max(reaches):.2f} at the widest."
        )
    if known and subject.name == STAS:
        yield (
            f"Our interval includes the published effect in {sum(known)} of "
            f"{counted(len(known), 'case')}."
        )
    if any(map(has_caveat, tested)):
        yield f"A dagger ({CAVEAT}) marks a claim whose verdict has a caveat."
    yield from dict.fromkeys(text for claim in tested for text in claim_kl_caveats(claim))
