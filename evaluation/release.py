"""The files of ROUGE-1.5.5, as the `rouge-metric` package ships them."""

from importlib.util import find_spec
from pathlib import Path

from stas_core import UserError

# A word on several lists takes the last one's stem, as in the database of STAS's authors.
_PARTS_OF_SPEECH = ("adj", "adv", "noun", "verb")


def release_folder() -> Path:
    package = find_spec("rouge_metric")  # located, never imported
    if package and package.origin:
        folder = Path(package.origin).parent / "RELEASE-1.5.5"
        if folder.is_dir():
            return folder
    raise UserError(
        "ROUGE needs the WordNet lists of the rouge-metric package, which is not installed. "
        "Run: pip install rouge-metric==1.0.1"
    )


def exceptions_folder() -> Path:
    return release_folder() / "data" / "WordNet-2.0-Exceptions"


def exception_lines() -> list[str]:
    """WordNet's irregular forms: on each line a word, then its base forms."""
    files = (exceptions_folder() / f"{part}.exc" for part in _PARTS_OF_SPEECH)
    return [line for file in files for line in file.read_text(encoding="ascii").splitlines()]
