"""Notices and progress bars. Both go to standard error."""

import re
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out control characters, so that a user's text cannot steer the terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def notice(message: str) -> None:
    tqdm.write(printable(message), file=sys.stderr)


def progress(items: Iterable[Any] | None, description: str, **options: Any) -> tqdm:
    """A bar with the time left. Work under a second shows none, and a log gets few updates."""
    interactive = sys.stderr.isatty()
    return tqdm(
        items,
        desc=description,
        file=sys.stderr,
        delay=1,
        mininterval=0.2 if interactive else 10,
        maxinterval=60,
        dynamic_ncols=interactive,
        smoothing=0.05,
        **options,
    )
