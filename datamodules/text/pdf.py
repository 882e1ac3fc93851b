"""The text of a PDF, by PDFium, without its page numbers and running heads."""

import re
from collections import Counter
from contextlib import closing
from typing import NamedTuple

from stas_core import UserError

MAGIC = b"%PDF-"
_BROKEN_WORD = re.compile("[\x02\ufffe]\\s*")  # how PDFium marks a hyphen at the end of a line
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff]")
_PAGE_NUMBER = re.compile(r"(?:page |[-–] ?)?<0>(?: (?:of|/) \d+| ?[-–])?", re.IGNORECASE)
_EDGE = 2  # lines at each end of a page
_LONGEST_HEAD = 100  # characters


class PdfText(NamedTuple):
    text: str
    blank_pages: list[int]  # from 1
    left_out: int  # lines


def pdf_text(data: bytes, name: str) -> PdfText:
    import pypdfium2 as pdfium

    try:
        with closing(pdfium.PdfDocument(data)) as document:
            texts = [page.get_textpage().get_text_bounded() for page in document]
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise UserError(
                f"{name} is an encrypted PDF. Open it with its password, and save a plain copy."
            ) from None
        raise UserError(f"{name} is a damaged or truncated PDF. Copy it again.") from None
    pages = [_lines(text) for text in texts]
    kept = _without_furniture(pages)
    if not any(map(_has_letters, kept)):
        raise UserError(
            f"{name} is a PDF with no text in it, such as a scan. Add its text with an OCR "
            "program, such as ocrmypdf."
        )
    return PdfText(
        "\n".join(line for page in kept for line in page),
        [number for number, page in enumerate(kept, 1) if not _has_letters(page)],
        sum(map(len, pages)) - sum(map(len, kept)),
    )


def _lines(text: str) -> list[str]:
    lines = _UNPRINTABLE.sub("\ufffd", _BROKEN_WORD.sub("-\n", text)).splitlines()
    return [line.strip() for line in lines if line.strip()]


def _has_letters(lines: list[str]) -> bool:
    return any(map(str.isalpha, "".join(lines)))


def _without_furniture(pages: list[list[str]]) -> list[list[str]]:
    """A running head is a short line at the edge of many pages, but for the page's number in it."""

    def forms(line: str, page: int) -> set[str]:
        """As it is, and with each number in turn counted from the page's."""
        numbers = re.finditer(r"\d{1,4}", line[:_LONGEST_HEAD])
        return {
            line,
            *(f"{line[: n.start()]}<{int(n[0]) - page}>{line[n.end() :]}" for n in numbers),
        }

    def is_furniture(line: str, page: int) -> bool:
        own = forms(line, page)
        is_head = max(map(counts.__getitem__, own)) >= many and len(line) <= _LONGEST_HEAD
        return (is_head and line[-1] not in ".!?") or any(map(_PAGE_NUMBER.fullmatch, own))

    counts = Counter[str]()
    for number, page in enumerate(pages, 1):
        counts.update(
            {form for line in page[:_EDGE] + page[-_EDGE:] for form in forms(line, number)}
        )
    many = max(2, len(pages) / 3)  # left and right pages may each have their own
    kept = [
        [
            line
            for i, line in enumerate(page)
            if _EDGE <= i < len(page) - _EDGE or not is_furniture(line, number)
        ]
        for number, page in enumerate(pages, 1)
    ]
    return kept if any(map(_has_letters, kept)) else pages
