"""Build a fiction corpus: stories from Project Gutenberg, summaries from Wikipedia or any page.

MANIFEST is a YAML file that lists them (see docs/guides/data.md), or `classics`, which is bundled
as experiments/manifests/classics.yaml.
Pages are cached, so the same command fetches only what it still lacks.

settings:
  contact=EMAIL|URL   how the sites can reach you; sent with each request (required)
  output=DIR          the corpus goes in DIR/corpora/NAME (default: runs)
  cache=DIR           (default: OUTPUT/cache)
  seed=N              for the splits (default: 0)
  validation=SHARE    (default: 0.2)
  test=SHARE          (default: 0.4)
  gutenberg=URL       a mirror (default: https://gutenberg.pglaf.org)
  wikipedia=URL       the API (default: https://en.wikipedia.org/w/api.php)
  delay=SECONDS       between requests to one host; 2 or more (default: 2)
  retries=N           (default: 3)
  timeout=SECONDS     for one request (default: 60)
  max_wait=SECONDS    a site that asks for a longer wait fails instead (default: 300)
  max_megabytes=N     for one page (default: 20)
  config=FILE         any of these, in YAML
"""

import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING

from experiments.command import Parser, exit_status
from experiments.config.values import bounded, build, suggestion
from experiments.config.words import parse_pairs
from stas_core import RunError, UserError
from stas_core.console import notice, printable
from stas_core.files import user_path
from stas_core.store import Store

if TYPE_CHECKING:
    from datamodules.scraping.manifest import Wanted
    from datamodules.scraping.scraper import Record
    from datamodules.scraping.web import Clock

_BUNDLED = Path(__file__).with_name("manifests")


@dataclass
class _Settings:
    contact: str = ""
    output: str = "runs"
    cache: str | None = None
    seed: int = bounded(0, 0)
    validation: float = bounded(0.2, 0, 1)
    test: float = bounded(0.4, 0, 1)
    gutenberg: str = "https://gutenberg.pglaf.org"
    wikipedia: str = "https://en.wikipedia.org/w/api.php"
    delay: float = bounded(2.0, 2, 3600)  # Gutenberg's rule for robots
    retries: int = bounded(3, 0, 10)
    timeout: float = bounded(60.0, 0.01, 3600)
    max_wait: float = bounded(300.0, 5, 86_400)
    max_megabytes: float = bounded(20.0, 0.001)


def _main(argv: Sequence[str] | None = None, clock: "Clock | None" = None) -> None:
    parser = Parser("scrape", __doc__, "MANIFEST")
    args = parser.split(argv)
    if len(args.operands) != 1:
        parser.error("give one MANIFEST: a YAML file, or classics")
    settings = build(_Settings, parse_pairs(_Settings, args.settings))
    _build(_manifest_path(args.operands[0]), settings, clock)


def _manifest_path(word: str) -> Path:
    bundled = {path.stem: path for path in _BUNDLED.glob("*.yaml")}
    if user_path(word).is_file():
        return user_path(word)
    if word not in bundled:
        remedy = suggestion(word, bundled) or f" Give a YAML file, or {' or '.join(bundled)}."
        raise UserError(f"there is no manifest '{word}'.{remedy}")
    return bundled[word]


def _check(settings: _Settings) -> None:
    from datamodules.scraping.web import PageError, checked_url

    contact = settings.contact
    if not (re.fullmatch("[ -~]+", contact) and re.search(r"\S@\S+\.\S|https?://\S", contact)):
        raise UserError(
            "Wikipedia requires a robot to say how its operator can be reached. "
            "Add contact= with your email address or web page, in ASCII."
        )
    if settings.validation + settings.test > 1:
        raise UserError("validation and test add up to more than 1. Lower one of them.")
    for key in ("gutenberg", "wikipedia"):
        try:
            if checked_url(getattr(settings, key)).query:
                raise PageError("the address has a query. Leave out the ? and what follows.")
        except PageError as error:
            raise UserError(f"{key}= is not valid: {error}") from None


def _build(manifest: Path, settings: _Settings, clock: "Clock | None") -> None:
    from datamodules.scraping.manifest import read_manifest
    from datamodules.scraping.scraper import earlier_records, scrape, write_corpus
    from datamodules.scraping.web import Clock, Manners

    stories = read_manifest(manifest)
    _check(settings)
    output = user_path(settings.output)
    folder = output / "corpora" / manifest.stem
    earlier = earlier_records(folder)
    store = Store(user_path(settings.cache) if settings.cache else output / "cache")
    manners = Manners(**{each.name: getattr(settings, each.name) for each in fields(Manners)})
    mirror, api = settings.gutenberg, settings.wikipedia
    records, failures = scrape(stories, mirror, api, store, manners, clock or Clock())

    if records:
        kept = {name: earlier[name] for name in failures if name in earlier}
        draw = {"seed": settings.seed, "validation": settings.validation, "test": settings.test}
        splits = _by_split(stories, kept | records, settings)
        details = {"manifest": manifest.name, "splits": draw, "failed": failures, "kept": [*kept]}
        write_corpus(folder, splits, details)
        _describe(folder, splits)
    for story in stories:
        if story.id in failures:
            fate = " (its earlier copy stays)" if story.id in earlier else ""
            notice(f"Failed: {story.title}{fate}: {failures[story.id]}")
    if failures:
        outcome = "The corpus has the others" if records else "Nothing was written"
        raise RunError(
            f"{len(failures)} of {len(stories)} stories failed. {outcome}. "
            "The same command tries again, and fetches only what is missing."
        )


def _by_split(
    stories: "Sequence[Wanted]", records: "dict[str, Record]", settings: _Settings
) -> "dict[str, list[Record]]":
    from datamodules.corpora.corpus import SPLITS
    from datamodules.scraping.scraper import split_of

    splits: dict[str, list[Record]] = {split: [] for split in SPLITS}
    for story in stories:
        if story.id in records:
            drawn = split_of(story.id, settings.seed, settings.validation, settings.test)
            splits[story.split or drawn].append(records[story.id])
    return splits


def _describe(folder: Path, splits: "dict[str, list[Record]]") -> None:
    records = [record for split in splits.values() for record in split]
    if empty := [name for name, split in splits.items() if not split]:
        notice(f"No story fell in {' or '.join(empty)}. Add stories, or give some a `split`.")
    if lone := sum(len(record["summaries"]) < 2 for record in records):
        notice(f"{lone} of {len(records)} stories have one summary; the `human` row needs two.")
    sizes = ", ".join(f"{len(split)} {name}" for name, split in splits.items())
    setting = shlex.quote(f"data.fiction={folder}")
    print(printable(f"Corpus: {folder} ({sizes})"))
    print(printable(f"Use it: python -m experiments.run fiction {setting}"), flush=True)


if __name__ == "__main__":
    sys.exit(exit_status(_main))
