"""Summarize your own text. The default method needs no training and no download.

A FILE is plain text, Markdown, HTML, PDF, JSON Lines, CSV, parquet or a Project Gutenberg book.
A folder stands for the files in it, and `-` for standard input.

examples:
  python -m experiments.summarize article.txt
  python -m experiments.summarize book.txt words=300
  python -m experiments.summarize articles.csv sentences=2 format=json
  python -m experiments.summarize article.txt method=stas format=html > page.html

settings:
  sentences=N, words=N   exactly N sentences, or at most N words (default: by the text's length)
  genre=news|report|fiction   a report is any other factual prose (default: guessed)
  format=text|json|html       html shades each sentence by its score (default: text)
  input=text|markdown|html|pdf|jsonl|csv|parquet   (default: by the file's name)
  column=NAME            the column or JSON key that holds the text
  method=NAME            a method, a row of any table, or your own FILE.py:NAME (default: readable)
    These need no model: readable coverage lead3 random paragraph_first textrank_tfidf
      pacsum_tfidf textrank noun_adjective kmeans kmeans_angular
    These use the last model that was trained: stas stas_one_pass stas_plus stas_pacsum
      textrank_bert textrank_skipthought pacsum_bert pacsum_roberta verb svr multinomial_nb
      ensemble coverage_learned refresh ptr_gen bertsum_ext bertsum_abs adv_rf ted
  checkpoint=FILE        the model to use instead. Without method=, it is STAS or coverage_learned
  options.NAME=VALUE     one of the method's own options, which docs/reference/settings.md lists
  long=windows|truncate  whether STAS reads all of a long text, or its start (default: windows)
  config=FILE            any of these, in YAML or JSON
"""

import sys
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from experiments.command import Parser, exit_status
from stas_core.summary import Summary

__all__ = ["Summary", "summarize", "summarize_many"]


def summarize(
    text: str | list[str],
    *,
    sentences: int | None = None,
    words: int | None = None,
    genre: Literal["news", "report", "fiction"] | None = None,
    method: str | None = None,
    **settings: Any,
) -> Summary:
    """Choose exactly `sentences` sentences of a text, or at most `words` words of them.

    `text` is raw, or a list of its sentences: `summarize_many` is for a list of texts. The length
    and the genre follow from it unless they are given. `method` and `settings`, such as
    `checkpoint` or `input="markdown"`, are the command's.
    A model stays loaded between calls. Bad input raises `stas_core.UserError`.

    >>> print(summarize("The ferry stops. A bridge opens.", sentences=1, method="lead3"))
    The ferry stops.
    """
    from experiments.methods.text import Length
    from experiments.summarizing.summarizer import summarize_one

    return summarize_one(text, Length(sentences, words), genre, {"method": method, **settings})


def summarize_many(
    texts: Iterable[str | list[str]],
    *,
    sentences: int | None = None,
    words: int | None = None,
    genre: Literal["news", "report", "fiction"] | None = None,
    method: str | None = None,
    **settings: Any,
) -> list[Summary]:
    """`summarize` for each of several texts. All are checked before the first is summarized.

    >>> found = summarize_many(["It rained. We left.", "Go on."], sentences=1, method="lead3")
    >>> [str(summary) for summary in found]
    ['It rained.', 'Go on.']
    """
    from experiments.methods.text import Length
    from experiments.summarizing.summarizer import summarize_each

    return summarize_each(texts, Length(sentences, words), genre, {"method": method, **settings})


def _main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("summarize", __doc__, "FILE ...")
    args = parser.split(argv)
    if not args.operands:
        parser.error("name a file or a folder, or - for standard input")

    from experiments.summarizing.command import summarize_files

    for block in summarize_files(args.operands, args.settings):
        print(block, flush=True)


if __name__ == "__main__":
    sys.exit(exit_status(_main))
