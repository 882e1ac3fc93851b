"""Sentence splitting by rules, with nothing to download."""

import re

import sentencex


def split_line(line: str) -> list[str]:
    if line.islower():
        pieces = re.sub(r"( [.!?](?: ['\"])?) ", "\\1\n", line).split("\n")
    else:
        pieces = sentencex.segment("en", line)
    return [piece.strip() for piece in pieces if piece.strip()]
