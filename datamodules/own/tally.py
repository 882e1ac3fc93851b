"""What is counted while a corpus is read, as it can be judged only over the whole."""

import re
from collections import Counter

from datamodules.corpora.corpus import Text
from datamodules.overlaps import as_string
from datamodules.records.cells import has_several_sentences
from stas_core import UserError

# Not LaTeX's \nu or \text.
_ESCAPE = re.compile(r"\\[nt](?![a-z])|[.!?] ?\\n|\\u[0-9a-fA-F]{4}|\\x[0-9a-f]{2}")
_SAMPLED = 200  # characters of a summary, to judge its letters by


class Tally:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.firsts: dict[str, str] = {}  # where each thing was first seen

    def add(self, thing: str, place: str, count: int = 1) -> None:
        if count:
            self.counts[thing] += count
            self.firsts.setdefault(thing, place)

    def add_document(self, text: Text, summaries: list[Text], place: str) -> None:
        whole = as_string(text)
        every = [whole, *map(as_string, summaries)]
        self.add("escaped", place, any("\\" in each and _ESCAPE.search(each) for each in every))
        if summaries:
            start = every[1][:_SAMPLED]
            letters = sum(each.isascii() and each.isalpha() for each in start)
            self.add("summarized", place)
            self.add("several", place, len(summaries) > 1)
            self.add("longer summary", place, len(every[1]) > len(whole))
            self.add("not Latin", place, 2 * letters < sum(map(str.isalpha, start)))

    def add_list(self, role: str, items: Text, place: str) -> None:
        """Of a text or a summary, if it came as a list that is read as its sentences."""
        if isinstance(items, list):
            self.add(f"{role} items", place, len(items))
            self.add(f"long {role} items", place, sum(map(has_several_sentences, items)))
            self.add("one word", place, sum(" " not in item for item in items))

    def check_lists(self, *, may_be_references: bool) -> None:
        """Most items of the lists that were read as sentences must look like one."""
        counts = self.counts
        if 2 * counts["one word"] > counts["text items"] + counts["summary items"]:
            raise UserError(
                f"{self.firsts['one word']} is a list of single words, as are most in the corpus. "
                "Join the words into strings: a whole text, or one for each sentence."
            )
        if may_be_references and 2 * counts["long summary items"] > counts["summary items"]:
            raise UserError(
                f"{self.firsts['long summary items']} is a list, and most such items hold several "
                "sentences, so they could be the parts of one summary or several summaries. Set "
                "data.summary_list=sentences or data.summary_list=references."
            )
