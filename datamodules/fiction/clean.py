"""A story without what editors, transcribers and Project Gutenberg put around it.

What is doubtful stays.
"""

import re
from statistics import mode

from datamodules.text.paragraphs import (
    Line,
    continues,
    ends_sentence,
    join_lines,
    mark_paragraphs,
    read_lines,
)

_PULP_BYLINE = re.compile(r"\b[Bb][Yy] (?:\.\.\.|[A-Z .]+$)")  # `by ... Ann Witt`, `By ANN WITT`
_TEASER_WORDS = 30
_HEAD_WORDS = 120  # the most that may stand above a credit, or between two
_BLURB_WORDS = 60
_CAST_WORDS = 500

_NOTE = r"transcriber(?:['’]?s['’]?)?\s+notes?"
_INSIDE_BRACKETS = r"(?:[^\[\]]|\[[^\[\]]{0,80}\]){0,2000}"
_BRACKETED_NOTE = re.compile(rf"\[\s*{_NOTE}{_INSIDE_BRACKETS}\]", re.IGNORECASE)
_INSERT = re.compile(rf"\[(?:Illustration\b{_INSIDE_BRACKETS}|(?:Pg |Page )?\d{{1,3}})\]")
_INSERT_APART = re.compile(r"\n *\n *\0\0 *(?=\n *\n)")
_NOTE_START = re.compile(rf"[\W_]{{0,8}}{_NOTE}[ _*|]*(?:$|[:.—-]+(?P<body>.*))", re.IGNORECASE)
_NOTE_SUBJECT = re.compile(
    r"\be-?text\b|typograph|copyright|\bspelling|punctuation|hyphenat|printer|\b(?:page|p\.) \d",
    re.IGNORECASE,
)
_NOTE_ACTION = re.compile(
    r"produced|renewed|corrected|retained|preserved|changed|amended|(?:normal|standard)i[sz]ed"
)
_SOURCE_NOTE = re.compile(r"e-?text\s+was\s+produced|copyright", re.IGNORECASE)
_SOURCE_MARK = "\0source note"  # stands in for such a note, which ends a magazine's heading

_NAME = r"(?:[A-Z][\w.'’-]*,?|and|&|de|del|van|von|la|le)"
_NAMES = rf"(?=\S*[A-Z]|\S+ [A-Z]){_NAME}(?: {_NAME}){{0,6}}"
_BYLINE = re.compile(rf"[_*]*(?i:by) (?:\.\.\. )?{_NAMES}(?:(?<![a-z]\.)|(?<=[JS]r\.))(?<!,)[_*]*")
_ILLUSTRATOR = re.compile(rf"[(_ ]*(?i:illustrat(?:ed by|ions? by|or:?)) {_NAMES}[)_ ]*")
_IMPRINT = re.compile(
    r"(?:Produced|(?:This )?[Ee]-?text (?:was )?(?:prepared|produced)) by [A-Z]"
    r"|.*Distributed Proofread|.*www\.pgdp\.net|\*\*\* ?START OF TH|Copyright,? (?:© )?\d{4}"
)
_GUTENBERG_END = re.compile(r"(?:\*\*\* ?)?End of (?:the |this )?Project Gutenberg", re.IGNORECASE)
_THE_END = re.compile(r"[\W_]*(?:THE END|The End|END|FINIS)[\W_]*")
_ROMAN = r"(?=[IVXL])(?:XL|L?X{0,3})(?:IX|IV|V?I{0,3})"
_NUMBERING = re.compile(rf"(?i:chapter|part) (?:{_ROMAN}|\d+)\.?|{_ROMAN}\.?|\d{{1,3}}")
_FIRST_CHAPTER = re.compile(r"(?i:chapter )?[I1]\.?")
_RULE = re.compile(r"[*#~=_+·•⁂|][ *#~=_+·•⁂|-]*|-[ -]{2,}")
_MINOR_WORDS = {"a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "or", "the", "to"}


def _line(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"^[ \t]*(?:{'|'.join(patterns)}).*$", re.IGNORECASE | re.MULTILINE)


_PROJECT = r"(?:(?:the|this) +)?(?:copyrighted +)?project +gutenberg"
# A long title wraps, and takes the closing stars to a later line.
_START = _line(rf"\*+ *start +of +{_PROJECT}(?:[^*\n]*(?:\n[^*\n]+){{0,2}}\*\*\*)?")
_END = _line(
    rf"\*+ *end +of +{_PROJECT}",
    rf"\** *(?:the +)?end +of +{_PROJECT}(?:['’]s|,? +e-?(?:text|book))",
    r"\** *end +of +(?:the|this) +e-?text\b",
    r"\** *start: +full +license",
)
_SMALL_PRINT_START = _line(r"\*+ *start\W*the +small +print", r"\W*information +about +" + _PROJECT)
_SMALL_PRINT_END = _line(r"\*+ *end\W*the +small +print", r"\*+ *small +print!.*\*end\*")

# Text taken from HTML may have no blank line after the proofreaders' credit.
_PARAGRAPH = re.compile(
    r"\s*(\S.*?)(?:\n[^\S\n]*\n|\Z|(?<=pgdp\.net)\n(?=[^\S\n]*[^\s(a-z]))", re.DOTALL
)
_NAMES_THE_PROJECT = re.compile(
    r"project\s+gutenberg(?:['’]s|-tm|\s+(?:e-?text|e-?book|license|also|volunteer))"
    r"|gutenberg\.(?:org|net)|distributed\s+proofread|pgdp(?:canada)?\.net",
    re.IGNORECASE,
)
_MADE = (
    r"(?:produced|prepared|created|transcribed|scanned|typed|converted|proof-?read|digiti[sz]ed)"
)
_CREDIT = re.compile(
    rf"\W*(?:(?i:credits: *)?(?i:{_MADE}(?: and \w+)? +by):?\s+(?:[A-Z]|an +anonymous)"
    rf"|(?i:(?:this +)?(?:e-?text|e-?book|html +(?:version|file))\s+(?:was\s+)?(?:{_MADE}|by)\b)"
    r"|(?i:this +(?:file|text) +was +(?:produced|prepared)\s+(?:by|from)\b)"
    r"|Transcribed +from +the +\d{4})"
)
_FIELD = re.compile(
    r"(?:title|author|(?:release|posting) date|edition|language|character set encoding):",
    re.IGNORECASE,
)
_LONGEST_CREDIT = 600  # characters; a longer paragraph is taken for the story


def clean_story(text: str) -> list[str]:
    """The paragraphs of a story, each on one line with single spaces."""
    text = _BRACKETED_NOTE.sub(_replace_note, text.replace("\0", ""))
    lines = _marked_lines(_without_inserts(text))
    lines = _without_notes(lines)
    has_credits = any(text == _SOURCE_MARK or _ILLUSTRATOR.fullmatch(text) for text, *_ in lines)
    lines = _without_ending(lines)
    start, may_have_blurb = _end_of_heading(lines, has_credits)
    body = [line for line in lines[start:] if line.text != _SOURCE_MARK]
    if may_have_blurb:
        body = _without_blurb(body)
    paragraphs = join_lines(_without_numbering(body if start else _without_title(body)))
    return [paragraph.text for paragraph in paragraphs]


def clean_summary(text: str) -> list[str]:
    if not any(map(str.isalnum, text)):
        return []
    return [paragraph.text for paragraph in join_lines(_marked_lines(text))]


def strip_licence(text: str) -> str:
    """Remove the header, footer, small print and producers' credits, and nothing else."""
    body = _without_credits(*_between_markers(text))
    return text if body == text else body.strip("\n").rstrip() + "\n"


def is_whole_ebook(text: str) -> bool:
    """False for an error page, and for a file cut short, if its era has an end marker."""
    if start := _START.search(text):
        return bool(_END.search(text, start.end()) or _SMALL_PRINT_END.search(text, start.end()))
    return bool(_END.search(text) or _SMALL_PRINT_END.search(text))


def _marked_lines(text: str) -> list[Line]:
    return mark_paragraphs(read_lines(text.replace("\ufeff", "")))


def _replace_note(note: re.Match[str]) -> str:
    return f"\n{_SOURCE_MARK}\n" if _SOURCE_NOTE.search(note[0]) else "[Illustration]"


def _without_inserts(text: str) -> str:
    """Captions and page numbers, with any line that they fill, so as to leave no blank one."""
    text = _INSERT.sub("\0\0", "\n".join(text.splitlines()))
    lines = _INSERT_APART.sub("", text).split("\n")
    return "\n".join(line.replace("\0\0", "") for line in lines if line.strip() != "\0\0")


def _without_notes(lines: list[Line]) -> list[Line]:
    """An unbracketed note is one paragraph, and those after it that talk of transcribing."""
    kept: list[Line] = []
    index = 0
    while index < len(lines):
        opens = not kept or lines[index].gap or _RULE.fullmatch(kept[-1].text)
        if not (opens and (note := _NOTE_START.match(lines[index].text))):
            kept.append(lines[index])
            index += 1
            continue
        if kept and _THE_END.fullmatch(kept[-1].text):
            break
        start, index = index, _paragraph_end(lines, index)
        if index == start + 1 and not re.search(r"[^\W_]", note["body"] or ""):
            index = _paragraph_end(lines, index)  # a heading, with the note below it
        while _is_about_transcribing(_text(lines[index : _paragraph_end(lines, index)])):
            index = _paragraph_end(lines, index)
        if _SOURCE_NOTE.search(_text(lines[start:index])):
            kept.append(Line(_SOURCE_MARK, lines[start].gap))
    return kept


def _is_about_transcribing(text: str) -> bool:
    return bool(_NOTE_SUBJECT.search(text) and _NOTE_ACTION.search(text))


def _without_ending(lines: list[Line]) -> list[Line]:
    end = len(lines)
    for index in range(max(0, end - 3), end):
        if _GUTENBERG_END.match(lines[index].text):
            end = min(end, index)
    while end > 1:
        above, (text, gap, _) = lines[end - 2].text, lines[end - 1]
        closes = (
            _THE_END.fullmatch(text) and (gap or ends_sentence(above)) and text[0] not in "\"“'"
        )
        if not (closes or text == _SOURCE_MARK or _RULE.fullmatch(text)):
            break
        end -= 1
    return lines[:end]


def _end_of_heading(lines: list[Line], has_credits: bool) -> tuple[int, bool]:
    """Where the credits at the top end, and whether a magazine's blurb may still follow."""
    end = words = 0
    is_magazine = has_byline = has_blurb = False
    for index, line in enumerate(lines[:-1]):
        if words > _HEAD_WORDS:
            break
        in_heading = end > 0 or all(_is_title(above.text) for above in lines[:index])
        # Much prose above a byline is a blurb only in a magazine. Elsewhere it is story.
        is_pulp = has_credits or _PULP_BYLINE.search(line.text)
        may_head = in_heading or is_pulp or words <= _TEASER_WORDS
        is_byline = not has_byline and may_head and _is_byline(lines, index)
        is_source = in_heading and line.text == _SOURCE_MARK
        is_imprint = in_heading and _IMPRINT.match(line.text)
        is_illustrator = _ILLUSTRATOR.fullmatch(line.text)
        if is_byline or is_source or is_imprint or is_illustrator:
            has_blurb |= has_byline and words > 5
            is_magazine |= bool(
                is_source or is_illustrator or (is_byline and words > _TEASER_WORDS)
            )
            has_byline |= is_byline
            end, words = index + 1, 0
        else:
            words += len(line.text.split())
    if end and (chapter := _chapter_after_cast(lines, end)):
        return chapter, False
    return end, is_magazine and not has_blurb


def _is_byline(lines: list[Line], index: int) -> bool:
    """As against a wrapped line of prose that happens to read `by Mr. Brown`."""
    line, above = lines[index], lines[index - 1].text if index else ""
    if above.lower() == "by":
        return _BYLINE.fullmatch(f"by {line.text}") is not None
    stands_apart = index == 0 or line.gap > 0 or _is_title(above)
    runs_on = not lines[index + 1].gap and continues(lines[index + 1].text)
    return stands_apart and not runs_on and _BYLINE.fullmatch(line.text) is not None


def _chapter_after_cast(lines: list[Line], start: int) -> int | None:
    """A paperback's cover copy and cast of characters run up to its first chapter."""
    words, has_cast = 0, False
    for index in range(start, len(lines)):
        text = lines[index].text
        if _FIRST_CHAPTER.fullmatch(text) or words > _CAST_WORDS:
            return index if has_cast and words <= _CAST_WORDS else None
        has_cast |= text.lower() == "cast of characters"
        words += len(text.split())
    return None


def _without_blurb(lines: list[Line]) -> list[Line]:
    """A blurb is short, and has more space below it than the story's paragraphs have."""
    end = _paragraph_end(lines, 0)
    gaps = [line.gap for line in lines[end:] if line.gap]
    if len(gaps) < 3 or gaps[0] <= mode(gaps):
        return lines
    text = _text(lines[:end])
    is_epigraph = lines[end].text.startswith(("—", "--"))
    is_blurb = len(text.split()) <= _BLURB_WORDS and not text.endswith(":") and not is_epigraph
    return lines[end:] if is_blurb else lines


def _without_title(lines: list[Line]) -> list[Line]:
    is_title = _is_heading(lines, 0) and not _NUMBERING.fullmatch(lines[0].text)
    return lines[1:] if is_title else lines


def _is_heading(lines: list[Line], index: int) -> bool:
    below = lines[index + 1 : index + 2]
    is_apart = bool(below) and below[0].gap > 0 and not continues(below[0].text)
    return is_apart and _is_title(lines[index].text) and not lines[index].text.startswith("Dear ")


def _is_title(text: str) -> bool:
    words = text.lstrip("# ").split()
    capitals = all(word[0].isupper() or word in _MINOR_WORDS for word in words)
    return 0 < len(words) <= 12 and capitals and words[0][0].isupper() and text[-1].isalpha()


def _without_numbering(lines: list[Line]) -> list[Line]:
    """Chapter headings, bare page numbers and the rules between scenes. Each leaves a break."""
    kept: list[Line] = []
    dropped = False
    for index, line in enumerate(lines):
        below = lines[index + 1] if index + 1 < len(lines) else Line("", 1)
        after_sentence = not kept or ends_sentence(kept[-1].text) or line.gap > 1
        is_apart = after_sentence and below.gap and not continues(below.text)
        is_number = is_apart and _NUMBERING.fullmatch(line.text)
        names_chapter = dropped and lines[index - 1].text.lower().startswith("chapter")
        if is_number or _RULE.fullmatch(line.text) or (names_chapter and _is_heading(lines, index)):
            dropped = True
        else:
            kept.append(line._replace(gap=max(line.gap, dropped)))
            dropped = False
    return kept


def _paragraph_end(lines: list[Line], start: int) -> int:
    return next((i for i in range(start + 1, len(lines)) if lines[i].gap), len(lines))


def _text(lines: list[Line]) -> str:
    return " ".join(line.text for line in lines)


def _between_markers(text: str) -> tuple[str, bool]:
    """The text inside whichever markers there are, and whether any was found."""
    begin = start.end() if (start := _START.search(text)) else 0
    finish = end.start() if (end := _END.search(text, begin)) else len(text)
    for small_print in _SMALL_PRINT_END.finditer(text, begin, finish):
        if text[small_print.end() : finish].strip():  # until 2002 it came first
            begin = small_print.end()
        elif opening := _SMALL_PRINT_START.search(text, begin, finish):
            finish = opening.start()
    return text[begin:finish], (begin, finish) != (0, len(text))


def _without_credits(text: str, marked: bool) -> str:
    """Drop the opening paragraphs that are about the file. Unmarked text needs stronger proof."""
    begin = 0
    while paragraph := _PARAGRAPH.match(text, begin):
        words = paragraph[1]
        marked = marked or begin > 0
        if _NAMES_THE_PROJECT.search(words):
            is_credit = marked or _opens_a_file(words)
        else:
            is_credit = marked and bool(_CREDIT.match(words) or _FIELD.match(words))
        if not is_credit or len(words) > _LONGEST_CREDIT:
            break
        begin = paragraph.end()
    return text[begin:]


def _opens_a_file(paragraph: str) -> bool:
    return bool(_CREDIT.match(paragraph) or re.match(rf"\W*{_PROJECT}", paragraph, re.IGNORECASE))
