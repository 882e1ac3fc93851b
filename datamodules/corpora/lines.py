"""Text files, a line at a time."""

from collections.abc import Iterator
from pathlib import Path

from stas_core import UserError


def read_lines(path: Path) -> Iterator[str]:
    """Lines of UTF-8 with their endings, less any byte-order mark. Only a line feed ends one."""
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                text = line.decode("utf-8-sig" if number == 1 else "utf-8")
            except UnicodeDecodeError as error:
                raise UserError(
                    f"{path}, line {number}: byte 0x{error.object[error.start]:02x} is not valid "
                    "UTF-8. Convert the file to UTF-8, or copy it again if it was cut short."
                ) from None
            yield text
