"""Guesses from a text's commonest words: whether it is English, a story, or a report."""

import re
from collections import Counter
from typing import Literal

from datamodules.text.datelines import names_an_agency

Genre = Literal["news", "fiction"]
TextGenre = Literal["news", "report", "fiction"]  # which only the default method tells apart

_SAMPLE = 20_000  # characters, from the middle
_WORD = re.compile(r"[^\W\d_]+|\d+")
_NOT_LATIN = re.compile(r"[^\x00-\u024f]")
_FEWEST_WORDS = 12  # to judge the language by

# Without those that are as common in other languages, such as "a", "in", "is", "was" and "he".
_ENGLISH = """the and to of that it with for his she they you but not from this have had were are
be been at by its their there which who what would said when or him on as has will we""".split()  # noqa: SIM905
_SHARED = {"to", "on", "by", "of", "we", "had", "at", "for", "as", "be", "has", "will"}
# Dutch, Polish and Czech, German, Scandinavian and Romance. None is usual in English or in names.
_FOREIGN = """het een en niet geen naar zijn hij zij ook voor dat wordt werd maar heeft hebben op te
jest nie się że na oraz będzie był była było są ale jak czy dla przez od już tego który która je se
jsou byl und ist nicht ein eine wird wurde sie auf mit für sich och og att är ikke inte det på som
til till le les il est une dans pour qui que été sont una por para con es está che è não uma
foi""".split()  # noqa: SIM905
_NEWS = """monday tuesday wednesday thursday friday saturday sunday january february april june july
august september october november december according percent cent million billion official
officials government police president minister spokesman spokeswoman statement reported report
reports announced including has says year week federal national international public company
council court authorities league season club also since its however research data""".split()  # noqa: SIM905
_FICTION = """had him himself herself eyes looked voice face hand hands door room stood sat turned
nodded smiled stared laughed cried whispered muttered asked answered replied knew felt thought
seemed heard saw came went suddenly slowly softly upon again then nothing shall sir oh yes
dark""".split()  # noqa: SIM905
_REPORTING = """said says say told spokesman spokeswoman spokesperson monday tuesday wednesday
thursday friday saturday sunday yesterday tonight police officials authorities cnn reuters pictured
announced""".split()  # noqa: SIM905
_LEAST_REPORTING, _SHORTEST_REPORT = 0.0025, 100  # a share of the words of news; words


def word_counts(text: str) -> Counter[str]:
    start = max(0, (len(text) - _SAMPLE) // 2)
    return Counter(_WORD.findall(text[start : start + _SAMPLE].lower()))


def is_english(counts: Counter[str]) -> bool:
    words = {word: count for word, count in counts.items() if not word.isdigit()}
    total = sum(words.values())
    foreign = sum(n for word, n in words.items() if not word.isascii() and _NOT_LATIN.match(word))
    if 2 * foreign > total:
        return False
    only_english = sum(counts[word] for word in _ENGLISH if word not in _SHARED)
    others = [counts[word] for word in _FOREIGN if counts[word]]
    if len(others) > 1 and sum(others) > max(2 * only_english, 0.1 * total):
        return False
    return total < _FEWEST_WORDS or sum(counts[word] for word in _ENGLISH) >= 0.1 * total


def guess_genre(counts: Counter[str]) -> Genre:
    """`news` stands for all factual prose, and for a text too short to tell."""
    numbers = sum(count for word, count in counts.items() if word.isdigit())
    news = sum(counts[word] for word in _NEWS) + numbers / 2
    return "fiction" if sum(counts[word] for word in _FICTION) > 1.5 * news + 2 else "news"


def guess_text_genre(text: str, counts: Counter[str]) -> TextGenre:
    """A report is factual prose without the words of news, such as a paper or a law."""
    if names_an_agency(text):
        return "news"
    reporting, total = sum(counts[word] for word in _REPORTING), counts.total()
    is_report = total >= _SHORTEST_REPORT and reporting < _LEAST_REPORTING * total
    genre = guess_genre(counts)
    return "report" if genre == "news" and is_report else genre
