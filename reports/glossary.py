"""The terms that a report uses, each explained where it first appears."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reports.page import Grid, Notes, Page


class _Term(NamedTuple):
    pattern: str
    sentence: str  # below a table
    gloss: str | None = None  # in brackets, within a sentence


_OF_ANY_TABLE = (
    _Term(
        r"\bR-[12L]\b",
        "R-1, R-2 and R-L are ROUGE scores, from 0 to 100. They measure a summary's overlap with "
        "a human one in words, bigrams and longest common subsequences.",
    ),
    _Term(
        r"\bseed SD\b",
        "A seed fixes a training's random choices. The seed SD is the standard deviation of the "
        "score over the seeds.",
    ),
    _Term(
        r"^Paired difference",
        "A paired difference compares two systems on the same documents, so its interval is "
        "usually narrower than those of their scores.",
    ),
    _Term(r"\(supervised\)", "A supervised system learned from summaries that people wrote."),
    _Term(
        r"\[small\b",
        "A system marked small is our own build of it, with a smaller network or far less training "
        "than the published one. It does not show whether the published score can be reached.",
    ),
    _Term(
        r"^Mismatched R-1",
        "Mismatched R-1 scores each summary against another article's human summary. A system that "
        "ignored its input would score no higher against the right one. An n-gram is n words in a "
        "row, and is novel if the article lacks it.",
    ),
    _Term(r"^quoted$", "A quoted system was not run here. Its figures are copied from the source."),
    _Term(
        r"\bKL\b",
        "KL divergence says how far the positions of a system's picks are from the oracle's. It "
        "is 0 if they are alike.",
        "divergence from the oracle's positions",
    ),
)
_OF_THE_PAPERS = (
    _Term(
        r"\bLEAD-3\b",
        "LEAD-3 takes an article's first three sentences.",
        "the first three sentences",
    ),
    _Term(
        r"\bORACLE\b|\b[Oo]racle(?:'s positions)?",
        "The oracle reads the human summary and picks the sentences that best match it.",
        "where the best sentences lie",
    ),
    _Term(
        r"\bSTAS\b(?!\+)",
        "STAS ranks sentences by the attention of a Transformer that was trained without "
        "summaries.",
        "which ranks sentences by attention",
    ),
    _Term(
        r"\bROUGE-1\b",
        "ROUGE-1 counts the words that a summary shares with a human one.",
        "word overlap with a human summary",
    ),
    _Term(
        r"\bposition[- ]only control\b",
        "The position-only control ranks by STAS's mean score at each position, and reads no text.",
        "which never reads the text",
    ),
    _Term(
        r"\bPacSum\b",
        "PacSum ranks sentences in a graph of their similarities, and favours early ones.",
        "a graph method",
    ),
    _Term(
        r"\bTextRank\b",
        "TextRank runs PageRank on a graph of a document's sentences or, for fiction, its words.",
        "PageRank on words",
    ),
    _Term(
        r"\bMSP\+SS\b",
        "MSP+SS is STAS's full pre-training: MSP plus sentence shuffling (SS), in which the model "
        "puts shuffled sentences back in order.",
        "MSP plus sentence shuffling",
    ),
    _Term(
        r"\bMSP\b(?!\+SS)",
        "MSP is masked sentence prediction: the model learns to recover a hidden sentence.",
        "masked sentence prediction",
    ),
    _Term(
        "r̃",
        "r̃ scores a sentence by how well the model recovers it when it is masked.",
        "how well a masked sentence is recovered",
    ),
    _Term(
        r"\bA_ji\b",
        "A_ji ranks a sentence by the attention that it receives.",
        "attention received",
    ),
    _Term(r"\bA_ij\b", "A_ij ranks a sentence by the attention that it gives.", "attention given"),
    _Term(
        r"\bThe combination\b", "The combination adds STAS's and PacSum's scores.", "STAS + PacSum"
    ),
    _Term(
        r"\b[Bb]locking\b",
        "Blocking skips a sentence that shares three words in a row with an earlier pick.",
        "skipping sentences that repeat a trigram",
    ),
    _Term(
        r"\b(?:[Ee]xpected coverage|Coverage)\b",
        "Expected coverage is our method. It picks the sentences with the highest expected overlap "
        "with the human summary, which it does not see.",
        "picking the words that a summary is likely to use",
    ),
    _Term(
        r"\bReadable default\b",
        "The readable default is what `summarize` uses. It is expected coverage, kept to summaries "
        "that a person can follow.",
        "our summary for readers",
    ),
    _Term(
        r"\bSTAS\+",
        "STAS+ is our own way to rank sentences with STAS's model. It uses only the last layer's "
        "attention, and is not tuned for each model.",
        "our ranking with STAS's model",
    ),
    _Term(
        r"\b[Ee]nsemble\b",
        "The ensemble combines several of the fiction paper's sentence scorers.",
        "several scorers combined",
    ),
    _Term(
        r"\bSVR\b",
        "SVR is support vector regression from a sentence's features to its score.",
        "support vector regression",
    ),
    _Term(
        "R²",
        "R² is the share of the variance that a regression explains. It is below 0 if the "
        "regression does worse than the mean.",
    ),
    _Term(
        r"\S \[[^\]]*[a-z]{3}[^\]]*\]",
        "Square brackets after a system's name say how it differs from the published one, for "
        "example by using a smaller stand-in encoder.",
    ),
    _Term(
        r"\bγ[12]?\b",
        "In each of T iterations, γ1 weighs a sentence's own score and γ2 the score that reaches "
        "it through attention. τ is the attention's temperature.",
    ),
    _Term(
        r"\bλ1\b",
        "In a graph of sentences, β is the threshold for an edge, λ1 weighs the edges to earlier "
        "sentences, and d is PageRank's damping.",
    ),
)


class Glossary:
    """Explains each term once. A user's names are not taken for the papers'."""

    def __init__(self) -> None:
        self._explained: set[_Term] = set()

    def glossed(self, text: str) -> str:
        """With a few words in brackets after each new term. The text is ours, not a user's."""
        ends = {}
        for term in (*_OF_ANY_TABLE, *_OF_THE_PAPERS):
            found = re.search(term.pattern, text)
            if found and term.gloss and term not in self._explained:
                self._explained.add(term)
                ends[found.end()] = term.gloss
        for end in sorted(ends, reverse=True):
            text = f"{text[:end]} ({ends[end]}){text[end:]}"
        return text

    def notes(self, parts: Sequence[object], *, is_users: bool) -> Notes:
        """A sentence for each new term in these grids or texts."""
        text = "\n".join(_texts(parts))
        new = [
            term
            for term in (*_OF_ANY_TABLE, *(() if is_users else _OF_THE_PAPERS))
            if term not in self._explained and re.search(term.pattern, text, re.MULTILINE)
        ]
        self._explained.update(new)
        return Notes([" ".join(term.sentence for term in new)] if new else [])


def _texts(parts: Sequence[object]) -> Iterator[str]:
    for part in parts:
        match part:
            case str():
                yield part
            case Grid() if part.rows:
                yield from (part.title, *part.header, *(cell for row in part.rows for cell in row))
            case Page():
                yield from _texts(part.blocks)
