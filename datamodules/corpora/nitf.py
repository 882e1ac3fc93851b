"""One article of the New York Times corpus, from its NITF XML, as in Paulus et al. (2018)."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, fromstring

from datamodules.corpora.corpus import Article

_MARK = re.compile(r"\([MS]\)", re.IGNORECASE)
_TAG = re.compile(
    r"(photo|graph|chart|map|table|drawing|listing|interview)s?\.?",
    re.IGNORECASE,
)
_ID = re.compile(r"[0-9]{1,18}")
_DATE = re.compile(r"[0-9]{8}T[0-9]{6}")


class NotNitf(Exception):
    """Says what is wrong with a file, to follow its name."""


class DatedArticle(NamedTuple):
    date: int  # YYYYMMDDhhmmss
    article: Article


def read_nitf(xml: bytes) -> DatedArticle | None:
    """None if it lacks a headline, an abstract or a body. Its text has one paragraph a line."""
    root = _parse(xml)
    headline = _texts(root.iterfind("body/body.head/hedline/hl1"))
    abstract = _texts(root.iterfind("body/body.head/abstract/p"))
    body = _texts(root.iterfind("body/body.content/block[@class='full_text']/p"))
    if not (headline and abstract and body):
        return None
    own_id = _attribute(root, "head/docdata/doc-id", "id-string", _ID)
    date = _attribute(root, "head/pubdata", "date.publication", _DATE)
    article = Article(own_id, "\n".join(body), "\n".join(summary_lines(";".join(abstract))))
    return DatedArticle(int(date.replace("T", "")), article)


def summary_lines(abstract: str) -> list[str]:
    """Divided at semicolons, less the marks of length and the closing list of illustrations."""
    parts = (part.split() for part in _MARK.sub(" ", abstract).split(";"))
    lines = [" ".join(words) for words in parts if words]
    while lines and _TAG.fullmatch(lines[-1]):
        lines.pop()
    return lines


def _parse(xml: bytes) -> Element:
    try:
        root: Element = fromstring(xml)  # the DTD that a DOCTYPE names is never opened
    except DefusedXmlException:
        raise NotNitf("declares an XML entity, and entities are never resolved") from None
    except (ParseError, LookupError, ValueError) as error:  # the last two: an unknown encoding
        raise NotNitf(f"is not valid XML ({error})") from None
    if root.tag != "nitf":
        raise NotNitf(f"is not NITF: it opens with <{root.tag[:40]}>")
    return root


def _texts(elements: Iterable[Element]) -> list[str]:
    return [" ".join(words) for each in elements if (words := "".join(each.itertext()).split())]


def _attribute(root: Element, path: str, name: str, form: re.Pattern[str]) -> str:
    element = root.find(path)
    value = "" if element is None else element.get(name, "")
    if not form.fullmatch(value):
        raise NotNitf(f"has no valid {name} in {path}")
    return value
