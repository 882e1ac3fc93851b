"""A user's text to sentences: where each lies, and which may stand in a summary."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from datamodules.fiction.clean import clean_story
from datamodules.fiction.tagging import split_paragraphs
from datamodules.text.datelines import datelines
from datamodules.text.genre import Genre
from datamodules.text.paragraphs import SOFT_HYPHEN, unwrap
from datamodules.text.processor import TextRecipe, text_processor
from datamodules.text.stops import NOTE_MARKS
from datamodules.text.unpunctuated import pieces
from experiments.methods.text import Notes, Passage
from experiments.summarizing.inputs import UserText
from stas_core import RunError

Span = tuple[int, int]

_STRAIGHT = str.maketrans("“”„‟‘’‚‛", "\"\"\"\"''''")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"))
_IS_SPACE = np.array([chr(c).isspace() for c in range(0x3002)])  # the last stands for the rest
_WORD = re.compile(r"[^\W_]")
_STOP = re.compile(rf"""[.!?…:;,—-]["')\]_*]*(?:{NOTE_MARKS})?$|"$""")
_APPARATUS = re.compile(
    r"#{1,6} .*|\[(?:Illustration|Footnote)\b.*\]"
    r"|(?:CHAPTER|Chapter|PART|Part|BOOK|Book) (?:[IVXLC]+|\d+)\b(?:\W+[^a-z ].{0,80})?\.?"
)
_SURE_APPARATUS = re.compile(r"\[|##|[A-Z]{4}|\w+ [IVXLC]+\b")  # no sentence opens like these
_FULL_STOP = re.compile(r"""[.!]["')]*$""")
_MINOR_WORDS = {"a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to"}
# The Daily Mail's `By . Name . PUBLISHED: . 09:14 EST, 3 March 2013 . | . UPDATED: . …`
_BEFORE_NAME = re.compile(r"(?:by|and) \.", re.IGNORECASE)
_TIME = r"\d\d?:\d\d ?\w{2,3} ?(?:,|on) \w{1,9} \w{1,9} ?,? \d{4}"
_STAMP = re.compile(
    rf"(?:(?:by|published|updated|created|last updated at|follow ?@++ ?\S++|{_TIME}|[|:.]) ?)+"
    r"|(?:by )?[^.]{0,80} for (?:the )?(?:daily ?mail(?:\.com)?|mail ?online) \."
    rf"|[^.]{{0,80}}(?:updated ?:|last updated at) {_TIME}(?: \.)?"
    r"|(?-i:By(?: (?:[A-Z][\w'.-]*|and)){1,8} \.)",
    re.IGNORECASE,
)
_CITATION = re.compile(r"\[\d[\d,– -]*\]")
_DATELINE_NOTE = "A dateline was left out of the sentence that it opens."
_HEADING_WORDS = 20
_EDGE = 40  # paragraphs at each end of a story, among which credits and notes are looked for


@dataclass(frozen=True)
class Split:
    sentences: list[str]
    spans: list[Span]
    paragraph_starts: list[int]
    candidates: list[int]  # which of the sentences the passage holds
    passage: Passage
    notes: Notes = field(default_factory=dict)


def split_text(source: UserText, genre: Genre, splitter: Any, *, tidy: bool = False) -> Split:
    """Sentences that the user split stay as they are, unless they are to be made `tidy` too."""
    if source.sentences is not None:
        return _as_given(source.sentences, genre, tidy and genre == "news")
    paragraphs = unwrap(source.text[source.body])
    plain = [paragraph.translate(_STRAIGHT) for paragraph in paragraphs]
    recipe, written = TextRecipe(splitter, ptb=False), "\n".join(paragraphs)
    if genre == "fiction":
        drafts = [each for paragraph in split_paragraphs(plain, recipe) for each in paragraph]
    else:
        [drafts] = text_processor(recipe).split(["\n".join(plain)])
    words = written.count(" ") + len(paragraphs)
    cut = [pieces(draft, words) for draft in drafts]
    drafts, notes = [piece for own in cut for piece in own], {}
    if count := sum(len(own) for own in cut if len(own) > 1):
        notes["unpunctuated"] = (
            f"Text with too few full stops was cut into {count:,} pieces, which may begin or "
            "end in mid-sentence."
        )
    places: set[int] = set()  # of datelines, each of which becomes a sentence of its own
    for i, start in datelines(drafts).items() if genre == "news" else ():
        i += len(places)
        drafts[i : i + 1] = drafts[i][:start].rstrip(), drafts[i][start:]
        places.add(i)
        notes["dateline"] = _DATELINE_NOTE
    lengths = [len(draft) - draft.count(" ") for draft in drafts]
    within = _spans(written, lengths)
    ends = list(accumulate(len(paragraph) + 1 for paragraph in paragraphs))
    owners = np.searchsorted(ends, [start for start, _ in within], side="right").tolist()
    is_prose = _prose(plain, {each.translate(_STRAIGHT) for each in source.headings}, genre)
    worded = [i for i, draft in enumerate(drafts) if _WORD.search(draft)]
    bylines = _bylines(drafts) | places
    candidates = [i for i in worded if is_prose[owners[i]] and i not in bylines] or worded
    if others := len(drafts) - len({*candidates, *places}):
        notes["headings"] = f"Headings, credits and ornaments are not candidates: {others:,}."
    read = [_normal(drafts[i]) for i in candidates]
    return Split(
        [written[start:end].replace(SOFT_HYPHEN, "") for start, end in within],
        _spans(source.text[source.body], lengths, source.body.start),
        _starts(owners),
        candidates,
        Passage(read, _starts([owners[i] for i in candidates]), genre, is_ready_split=False),
        notes,
    )


def first_copies(sentences: Sequence[str]) -> list[int]:
    """Those that do not repeat the words of an earlier one."""
    first: dict[tuple[str, ...], int] = {}
    for index, sentence in enumerate(sentences):
        first.setdefault(tuple(re.findall(r"\w+", _CITATION.sub("", sentence).casefold())), index)
    return list(first.values())


def without_repeats(split: Split) -> Split:
    passage, kept = split.passage, first_copies(split.passage.sentences)
    owners = np.searchsorted(passage.paragraph_starts, kept, side="right").tolist()
    sentences, count = [passage.sentences[i] for i in kept], len(passage.sentences) - len(kept)
    return replace(
        split,
        candidates=[split.candidates[i] for i in kept],
        passage=replace(passage, sentences=sentences, paragraph_starts=_starts(owners)),
        notes=split.notes | {"repeats": f"Repeated sentences are not candidates: {count:,}."},
    )


def _bylines(sentences: Sequence[str]) -> set[int]:
    """Each stamp, the name after `By .`, and what little lies between that and the next stamp."""
    short = (i for i, each in enumerate(sentences) if each.count(" ") < 2 * _HEADING_WORDS)
    stamps = {i for i in short if _STAMP.fullmatch(sentences[i])}
    found = set(stamps)
    for i in (i for i in sorted(stamps) if _BEFORE_NAME.fullmatch(sentences[i])):
        end = next((j for j in range(i + 2, i + 7) if j in stamps), i + 2)
        while end < len(sentences) and sentences[end].startswith("and "):
            end += 1 + bool(_BEFORE_NAME.fullmatch(sentences[end]))
        for j, each in enumerate(sentences[i + 1 : end], i + 1):
            if each.endswith(" .") and each.count(" ") < _HEADING_WORDS:
                found.add(j)
    return found


def _as_given(sentences: list[str], genre: Genre, tidy: bool) -> Split:
    edges = accumulate((len(sentence) + 1 for sentence in sentences), initial=0)
    cuts = datelines(sentences) if tidy else {}
    spans = [(start + cuts.get(i, 0), end - 1) for i, (start, end) in enumerate(pairwise(edges))]
    sentences = [sentence[cuts.get(i, 0) :] for i, sentence in enumerate(sentences)]
    filled = [i for i, sentence in enumerate(sentences) if sentence.strip()]
    bylines = _bylines(sentences) if tidy else set()
    candidates = [i for i in filled if i not in bylines] or filled
    read, notes = [sentences[i] for i in candidates], {}
    passage = Passage(read, list(range(len(read))), genre, is_ready_split=True)
    if others := len(sentences) - len(candidates):
        kinds = "Empty sentences" if candidates == filled else "Bylines and empty sentences"
        notes["headings"] = f"{kinds} are not candidates: {others:,}."
    if cuts:
        notes["dateline"] = _DATELINE_NOTE
    return Split(sentences, spans, [0], candidates, passage, notes)


def _spans(text: str, lengths: Sequence[int], offset: int = 0) -> list[Span]:
    """Of consecutive pieces, each with this many characters that are not white space."""
    codes = np.frombuffer(text.encode("utf-32-le"), "<u4")
    places = np.flatnonzero(~_IS_SPACE.take(codes, mode="clip")) + offset
    ends = np.cumsum(lengths)
    if ends[-1] != len(places):
        raise RunError("the sentence splitter changed the text. Use text=builtin.")
    return list(zip(places[ends - lengths].tolist(), (places[ends - 1] + 1).tolist(), strict=True))


def _starts(owners: Sequence[int]) -> list[int]:
    return [i for i, owner in enumerate(owners) if i == 0 or owner != owners[i - 1]]


def _normal(sentence: str) -> str:
    """The same words however they were typed. Their number must stay, as the budget counts it."""
    if sentence.isascii():
        return sentence
    normal = unicodedata.normalize("NFKC", sentence.translate(_INVISIBLE))
    return normal if len(normal.split()) == len(sentence.split()) else sentence


def _prose(paragraphs: list[str], headings: set[str], genre: Genre) -> list[bool]:
    """False for a title, a heading, and what editors put around a story."""
    has_stop = [_STOP.search(paragraph[-60:]) is not None for paragraph in paragraphs]
    # Where little is punctuated, as in a list or a transcript, a missing stop shows nothing.
    stopped = sum(len(each) for each, stops in zip(paragraphs, has_stop, strict=True) if stops)
    is_punctuated = 2 * stopped > sum(map(len, paragraphs))
    flags = []
    for index, paragraph in enumerate(paragraphs):
        is_bare = is_punctuated and not has_stop[index] and paragraph.count(" ") < _HEADING_WORDS
        is_title = is_bare and (index == 0 or _is_capitalised(paragraph))
        flags.append(not (is_title or paragraph in headings or _is_apparatus(paragraph)))
    if genre == "fiction":
        story = "".join("".join(clean_story("\n\n".join(paragraphs))).split())
        for index in {*range(len(flags))[:_EDGE], *range(len(flags))[-_EDGE:]}:
            letters = paragraphs[index].replace(" ", "")
            flags[index] &= letters[:30] in story or letters[-30:] in story
    return flags


def _is_apparatus(paragraph: str) -> bool:
    """As against a sentence that opens like a heading: "Chapter 11. That is what it faces."."""
    if not _APPARATUS.fullmatch(paragraph):
        return False
    if _SURE_APPARATUS.match(paragraph) or not _FULL_STOP.search(paragraph):
        return True
    return not any(word.islower() and word not in _MINOR_WORDS for word in paragraph.split())


def _is_capitalised(line: str) -> bool:
    return not any(word.islower() and len(word) > 4 for word in line.split())
