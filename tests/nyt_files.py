"""A small, generated New York Times corpus, in each form that users have the real one in.

`WRITERS[form](folder)` writes it and returns `folder`, to be given as `data.nyt`. Every form
holds the articles of `kept(split)`, and `COUNTS` has their numbers. The text is lower-case
words drawn from a seeded generator, so no tokeniser changes it.
"""

import io
import json
import random
import tarfile
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple
from xml.sax.saxutils import escape

COUNTS = {"train": 36, "validation": 8, "test": 8}
DOCTYPE = '<!DOCTYPE nitf SYSTEM "nitf-3-3.dtd">'  # the release's names the DTD by a URL
_PLACES = {"train": range(180), "validation": range(180, 190), "test": range(190, 200)}
_SYLLABLES = ["ba", "dor", "fen", "gil", "ka", "lum", "mo", "nar", "pel", "ru", "sav", "tor"]
_WORDS = [first + second for first in _SYLLABLES for second in _SYLLABLES]


class Story(NamedTuple):
    id: int
    day: date
    sentences: list[str]
    summary: list[str]


@cache
def stories():
    """200 in order of date, two a day. The third sentence of each is over the 40-token cap."""
    made = []
    for place in range(200):
        draw = random.Random(place)
        topic = draw.sample(_WORDS, 40)
        lengths = [60 if i == 2 else draw.randint(18, 24) for i in range(draw.randint(7, 10))]
        words = [draw.choices(topic, k=length) for length in lengths]
        is_long = place % 5 == 0 if place < 180 else place % 5 != 0
        summary = [" ".join(each[: 18 if is_long else 6]) for each in draw.sample(words, 3)]
        sentences = [" ".join(each) + " ." for each in words]
        day = date(2006, 11, 1) + timedelta(place // 2)
        made.append(Story(900 + place, day, sentences, summary))
    return made


def kept(split):
    """A split's stories whose summaries have 50 words."""
    return [s for i in _PLACES[split] if len(" ".join((s := stories()[i]).summary).split()) >= 50]


def nitf(id=1, day="20070101", headline="A headline", abstract="", paragraphs=(), doctype=DOCTYPE):
    """One file. Its texts go in as XML, and an empty one leaves its element out."""
    body = "".join(f"<p>{paragraph}</p>\n" for paragraph in paragraphs)
    parts = [
        f'<?xml version="1.0" encoding="UTF-8"?>\n{doctype}\n<nitf><head><title>Title</title>',
        f'<docdata><doc-id id-string="{id}"/></docdata>',
        f'<pubdata date.publication="{day}T000000" name="The New York Times"/></head>',
        "<body><body.head>",
        headline and f"<hedline><hl1>{headline}</hl1></hedline>",
        abstract and f"<abstract>\n<p>{abstract}</p>\n</abstract>",
        "</body.head><body.content>",
        '<block class="lead_paragraph"><p>The opening, repeated.</p></block>',
        body and f'<block class="full_text">\n{body}</block>',
        "</body.content></body></nitf>",
    ]
    return "\n".join(parts).encode()


def months():
    """Each month's files, as {"YYYY/MM": {"MM/DD/id.xml": bytes}}, latest first.

    Among them are articles with no headline, abstract or body, which count for nothing.
    """
    files = {}
    for story in reversed(stories()):
        parts = {
            "day": f"{story.day:%Y%m%d}",
            "abstract": escape("; ".join(story.summary)) + "; photos; map (M)",
            "paragraphs": list(map(escape, story.sentences)),
        }
        month = files.setdefault(f"{story.day:%Y/%m}", {})
        month[f"{story.day:%m/%d}/{story.id:07d}.xml"] = nitf(story.id, **parts)
        if story.id % 7 == 0:
            lacking = {("headline", "abstract", "paragraphs")[story.id % 3]: ""}
            other = story.id + 5000
            month[f"{story.day:%m/%d}/{other:07d}.xml"] = nitf(other, **parts | lacking)
    return files


def write_archive(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz", compresslevel=1) as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def write_rows(path, rows):
    import h5py

    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        texts = [row if isinstance(row, str | bytes) else json.dumps(row) for row in rows]
        file.create_dataset("dataset", data=texts, dtype=h5py.string_dtype())


def write_archives(folder):
    for month, files in months().items():
        write_archive(folder / "data" / f"{month}.tgz", files)
    return folder


def write_unpacked(folder):
    for month, files in months().items():
        write_files(folder / "data" / month[:4], files)
    return folder


def write_hdf5(folder, splits=tuple(COUNTS), prefix="nyt"):
    for split in splits:
        rows = [{"article": story.sentences, "abstract": story.summary} for story in kept(split)]
        write_rows(folder / f"{prefix}.{split}.h5df", rows)
    return folder


def write_s_sep(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for split, stem in {"train": "train", "validation": "valid", "test": "test"}.items():
        for suffix, field in {"article": "sentences", "summary": "summary"}.items():
            lines = [" <S_SEP> ".join(getattr(story, field)) + "\n" for story in kept(split)]
            (folder / f"{stem}.{suffix}").write_text("".join(lines))
    return folder


WRITERS = {
    "archives": write_archives,
    "unpacked": write_unpacked,
    "hdf5": write_hdf5,
    "s_sep": write_s_sep,
}
