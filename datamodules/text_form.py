"""Whether documents are tokenised and lower-cased. A model needs text in the form it learned."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from stas_core import Document

_DOCUMENTS_READ = 200


@dataclass(frozen=True)
class TextForm:
    tokenised: bool  # it has spaces round its punctuation, whoever put them there
    lower_cased: bool

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "TextForm":
        text = " ".join(" ".join(each.sentences) for each in documents[:_DOCUMENTS_READ])
        spaced, attached = (len(re.findall(mark, text)) for mark in (r" [,.]( |$)", r"\w[,.]( |$)"))
        return cls(spaced > attached, re.sub(r"-[LR][RSC]B-", "", text).islower())

    def __str__(self) -> str:
        case = "lower-cased" if self.lower_cased else "cased"
        return f"{case}, {'tokenised' if self.tokenised else 'untokenised'}"
