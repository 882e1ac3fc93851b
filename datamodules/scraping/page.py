"""What fetching gives: a page, a text with its provenance, or the reason for neither."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stas_core.files import read_json, write_json
from stas_core.store import Store


class PageError(Exception):
    """A page is out of reach or is not what the manifest says. This costs one story."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Page:
    url: str  # after redirects
    body: bytes
    charset: str | None = None


@dataclass(frozen=True)
class Text:
    text: str
    source: str
    licence: str


def cached(store: Store, fetch: Callable[[], Page], **recipe: Any) -> Page:
    """The page that `fetch` gave once. If it raises, the next run asks again."""

    def build(folder: Path) -> None:
        page = fetch()
        (folder / "body").write_bytes(page.body)
        write_json(folder / "page.json", {"url": page.url, "charset": page.charset})

    folder = store.entry("pages", version=1, **recipe).ensure(build)
    return Page(body=(folder / "body").read_bytes(), **read_json(folder / "page.json"))
