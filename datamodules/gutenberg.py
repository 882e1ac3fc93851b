"""Project Gutenberg's files, from the 1990s to today: their boilerplate."""

import re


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


def strip_licence(text: str) -> str:
    """Remove the header, footer, small print and producers' credits, and nothing else."""
    body = _without_credits(*_between_markers(text))
    return text if body == text else body.strip("\n").rstrip() + "\n"


def is_whole_ebook(text: str) -> bool:
    """False for an error page, and for a file cut short, if its era has an end marker."""
    if start := _START.search(text):
        return bool(_END.search(text, start.end()) or _SMALL_PRINT_END.search(text, start.end()))
    return bool(_END.search(text) or _SMALL_PRINT_END.search(text))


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
