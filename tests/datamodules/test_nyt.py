import gzip
import os
import shutil

import h5py
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datamodules.corpora.corpus import Article
from datamodules.corpora.layouts import open_corpus, open_nyt
from datamodules.corpora.ldc import month_articles, read_nitf, split_ends, summary_lines
from datamodules.documents import load_documents
from datamodules.text.processor import TextRecipe
from stas_core import UserError
from stas_core.store import Store
from tests import nyt_files
from tests.nyt_files import (
    COUNTS,
    WRITERS,
    kept,
    months,
    nitf,
    write_archive,
    write_files,
    write_rows,
)

FIFTY = " ".join(["word"] * 50)
WHOLE = {"abstract": FIFTY, "paragraphs": ["Text."]}
ROW = {"article": ["One ."], "abstract": ["Two"]}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "nyt").mkdir()
    return tmp_path / "nyt"


@pytest.fixture
def opened(root, tmp_path):
    """Opens the corpus as a new run would."""
    return lambda folder=root: open_nyt(folder, Store(tmp_path / "cache"))


@pytest.fixture
def complaint(opened):
    def complain(split="test"):
        with pytest.raises(UserError) as caught:
            list(opened().articles(split))
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return complain


@pytest.fixture
def months_read(monkeypatch):
    read = []

    def recording(month, skipped):
        read.append(month.name)
        return month_articles(month, skipped)

    monkeypatch.setattr("datamodules.corpora.ldc.month_articles", recording)
    return read


def fingerprints(corpus):
    return [corpus.fingerprint(split) for split in COUNTS]


def ids(corpus):
    return [[int(article.id) for article in corpus.articles(split)] for split in COUNTS]


def test_a_worked_example():
    xml = nitf(
        id=42,
        day="19910121",
        abstract="Ferry sinks; mayor vows\n new bridge; photos; map (M)",
        paragraphs=["Rock &amp; roll at the  <person>Caf&#233;</person> Bleu", " ", "It\nsank."],
    )
    text, summary = "Rock & roll at the Café Bleu\nIt sank.", "Ferry sinks\nmayor vows new bridge"
    assert read_nitf(xml) == (19910121000000, Article("42", text, summary))


@pytest.mark.parametrize("lack", [{"headline": ""}, {"abstract": ""}, {"paragraphs": []}])
def test_an_article_needs_a_headline_an_abstract_and_a_full_text(lack):
    assert read_nitf(nitf(**WHOLE)) is not None
    assert read_nitf(nitf(**WHOLE | lack)) is None


@pytest.mark.parametrize(
    ("abstract", "lines"),
    [
        ("Dam opens (S)", ["Dam opens"]),
        ("Dam opens;Graphs; chart; tables; drawing; listing; interview. (m)", ["Dam opens"]),
        ("Dam opens; photo; critics object; (L)", ["Dam opens", "critics object"]),
        ("Dam opens: maps: chart; town: photo finish", ["Dam opens", "town: photo finish"]),
        ("Dam opens; town is off the map", ["Dam opens", "town is off the map"]),
        ("Dam opens; photographer hurt (Mass)", ["Dam opens", "photographer hurt (Mass)"]),
        ("photo (S)", []),
    ],
)
def test_abstracts_lose_their_marks_and_tags_only(abstract, lines):
    assert summary_lines(abstract) == lines


def test_the_papers_total_gives_the_papers_splits():
    assert split_ends(654_759) == (589_284, 589_284 + 32_736)


@given(st.integers(0, 200_000))
def test_any_other_total_is_split_90_5_5(total):
    assert split_ends(total) == pytest.approx((0.9 * total, 0.95 * total), abs=1)


def test_articles_are_ordered_by_date_then_id_and_split_before_the_filter(root, opened):
    days = dict.fromkeys(range(3, 21), "20070102") | {1: "20070103", 2: "20070101"}
    short = " ".join(["word"] * 49) + "; photo (M)"
    files = {
        f"01/{i}.xml": nitf(i, day, abstract=short if 3 < i < 9 else FIFTY, paragraphs=["Text."])
        for i, day in days.items()
    }
    write_files(root / "2007", files)
    assert ids(opened()) == [[2, 3, *range(9, 20)], [20], [1]]


@pytest.mark.parametrize("form", WRITERS)
def test_every_form_gives_the_same_documents(root, opened, tmp_path, form):
    WRITERS[form](root)
    corpus, recipe = opened(), TextRecipe("builtin", ptb=False)
    for split, count in COUNTS.items():
        documents = load_documents(Store(tmp_path / "cache"), corpus, split, None, 0, recipe)
        assert documents.available == count
        assert [(list(d.sentences), d.references) for d in documents] == [
            (story.sentences, () if split == "train" else (tuple(story.summary),))
            for story in nyt_files.kept(split)
        ]


def test_a_mix_counts_no_article_twice(root, opened, tmp_path):
    archives = nyt_files.write_archives(tmp_path / "archives")
    shutil.copytree(archives, nyt_files.write_unpacked(root), dirs_exist_ok=True)
    (root / "data/2006/11.tgz").unlink()  # only unpacked
    shutil.rmtree(root / "data/2006/12")  # only packed
    shutil.rmtree(root / "data/2007/01/20")  # both, and half unpacked
    shutil.copytree(root / "data/2007/02", root / "data/2006/11/misplaced")
    (root / "data/2006/11/01/._0000900.xml").write_bytes(b"\xff")
    assert ids(opened()) == [[story.id for story in nyt_files.kept(split)] for split in COUNTS]
    assert fingerprints(opened(root / "data")) == fingerprints(opened(archives))


def test_only_a_month_that_changed_is_read_again(root, opened, months_read):
    nyt_files.write_unpacked(root)
    before = fingerprints(opened())
    assert months_read == ["11", "12", "01", "02"]
    assert fingerprints(opened(root.rename(root.with_name("moved")))) == before
    root.with_name("moved").rename(root)
    last = max(root.rglob("00010*.xml"))
    last.write_bytes(last.read_bytes().replace(b" .</p>", b" !</p>"))
    os.utime(last, (1, 1))
    after = fingerprints(opened())
    assert months_read[4:] == ["02"]
    assert after[:2] == before[:2] and after[2] != before[2]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[: len(data) // 2],
        lambda data: data[:-4],
        lambda data: data[:-8] + bytes(4) + data[-4:],  # only the checksum shows this
        lambda data: b"",
        gzip.decompress,
    ],
)
def test_a_damaged_archive_is_named_and_the_scan_resumes_there(
    root, opened, complaint, months_read, damage
):
    path = nyt_files.write_archives(root) / "data/2007/02.tgz"
    sound = path.read_bytes()
    path.write_bytes(damage(sound))
    assert f"{path} is truncated or damaged at " in complaint()
    path.write_bytes(sound)
    assert len(ids(opened())[2]) == COUNTS["test"]
    assert months_read == ["11.tgz", "12.tgz", "01.tgz", "02.tgz", "02.tgz"]


@pytest.mark.parametrize("packed", [True, False])
@pytest.mark.parametrize(
    ("xml", "fault"),
    [
        (nitf(**WHOLE)[:-20], "is not valid XML"),
        (b"", "is not valid XML"),
        (nitf(**WHOLE).replace(b"Text", b"Caf\xe9"), "is not valid XML"),
        (nitf(**WHOLE).replace(b"UTF-8", b"EBCDIC-9"), "is not valid XML"),
        (b"<html/>", "is not NITF"),
        (nitf(id="", **WHOLE), "has no valid id-string"),
        (nitf(day="2007", **WHOLE), "has no valid date.publication"),
        (nitf(abstract=FIFTY * 9), "is over"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_named(root, complaint, monkeypatch, packed, xml, fault):
    monkeypatch.setattr("datamodules.corpora.ldc._LARGEST_FILE", 2000)
    if packed:
        write_archive(root / "2007/01.tgz", {"01/01/7.xml": xml})
        assert f"{root}/2007/01.tgz's member 01/01/7.xml, which {fault}" in complaint()
    else:
        write_files(root / "2007", {"01/01/7.xml": xml})
        assert f"{root}/2007/01/01/7.xml, which {fault}" in complaint()


def test_a_few_bad_files_are_skipped_and_said_on_every_run(root, opened, capsys, complaint):
    for name, files in months().items():
        write_archive(root / f"{name}.tgz", files | {"empty.xml": b""} if "12" in name else files)
    for _ in range(2):
        assert ids(opened()) == [[story.id for story in kept(split)] for split in COUNTS]
        assert (
            f"cannot be read: 1. The first is {root}/2006/12.tgz's member empty.xml"
            in capsys.readouterr().err
        )
    write_archive(root / "2006/12.tgz", months()["2006/12"] | {f"{n}.xml": b"" for n in range(11)})
    assert "too many files that cannot be read (11)" in complaint()


def test_any_hedline_counts_as_a_headline():
    assert read_nitf(nitf(**WHOLE).replace(b"hl1", b"hl2")) is not None


def test_years_before_1996_are_not_used(root, opened, complaint):
    write_archive(
        root / "data/1995/12.tgz", {f"{n}.xml": nitf(n, "19951231", **WHOLE) for n in range(50)}
    )
    assert "no year from 1996 on" in complaint()
    WRITERS["archives"](root)
    assert ids(opened()) == [[story.id for story in kept(split)] for split in COUNTS]


@pytest.mark.parametrize(
    ("doctype", "fault"),
    [
        ('<!DOCTYPE nitf [<!ENTITY e "inner">]>', "declares an XML entity"),
        ('<!DOCTYPE nitf [<!ENTITY e SYSTEM "{uri}">]>', "declares an XML entity"),
        ('<!DOCTYPE nitf [<!ENTITY % p SYSTEM "{uri}"> %p;]>', "declares an XML entity"),
        ('<!DOCTYPE nitf SYSTEM "{uri}">', "undefined entity &e;"),
    ],
)
def test_entities_are_never_resolved(root, complaint, doctype, fault):
    (root / "own.dtd").write_text('<!ENTITY e "outer">')
    doctype = doctype.format(uri=(root / "own.dtd").as_uri())
    xml = nitf(abstract=FIFTY, paragraphs=["&e;"], doctype=doctype)
    write_files(root / "2007", {"01/1.xml": xml})
    assert fault in complaint("train")


def test_a_dtd_is_not_opened(root):
    (root / "own.dtd").write_text("<not a DTD")
    doctype = f'<!DOCTYPE nitf SYSTEM "{(root / "own.dtd").as_uri()}">'
    assert read_nitf(nitf(doctype=doctype, **WHOLE)).article.text == "Text."


def test_too_little_of_the_release_and_a_link_to_nowhere(root, complaint):
    write_files(root / "2007", {"01/1.xml": nitf()})
    assert "has no test split. Add the rest of the release" in complaint()
    (root / "2007/02.tgz").symlink_to(root / "gone")
    assert "02.tgz cannot be read" in complaint()


@pytest.mark.parametrize("name", ["nyt.test.h5df", "data/NYT/nyt.test.h5", "test.hdf5"])
def test_hdf5_rows_are_taken_as_they_are_with_no_filter(root, opened, name):
    write_rows(root / name, [{"article": ["A b . C", " ", "d\né"], "abstract": ["E ; f"]}] * 70)
    articles = list(opened().articles("test"))
    assert articles == [Article(f"test-{i}", "A b . C\nd é", "E ; f") for i in range(1, 71)]


def test_hdf5_training_articles_may_be_absent_or_in_chunks(root, opened, complaint):
    nyt_files.write_hdf5(root, ["validation", "test"])
    assert "no train split. Add nyt.train.h5df" in complaint("train")
    assert "checkpoint=" in complaint("train")
    for i in range(1, 12):
        write_rows(root / f"nyt_chunked/{i}.train.h5df", [{"article": [str(i)]}])
    assert [int(article.text) for article in opened().articles("train")] == list(range(1, 12))
    (root / "nyt_chunked/4.train.h5df").unlink()
    assert "where train chunk 4 should" in complaint("train")
    write_rows(root / "test.h5", [ROW])
    assert "more than one test file: nyt.test.h5df, test.h5" in complaint()


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("{", "not valid JSON"),
        (b'"caf\xe9"', "not valid JSON in UTF-8"),
        ([], "'article' is missing"),
        (ROW | {"article": "One string."}, "'article' is missing or not a list of sentences"),
        (ROW | {"abstract": [["Two"]]}, "'abstract' is missing or not a list of sentences"),
        (ROW | {"article": ["\ud83d"]}, "'article' has half of a surrogate pair"),
    ],
)
def test_a_bad_hdf5_row_is_named(root, complaint, row, fault):
    write_rows(root / "nyt.test.h5df", [ROW, row])
    assert f"nyt.test.h5df, row 2: {fault}" in complaint()


def test_a_bad_hdf5_file_is_named(root, complaint):
    path = root / "nyt.test.h5df"
    for name, fault in {"other": "has no array 'dataset'", "dataset": "array of strings"}.items():
        with h5py.File(path, "w") as file:
            file[name] = [1, 2]
        assert fault in complaint()
    path.write_bytes(path.read_bytes()[:1000])
    assert f"{path} is truncated, damaged or not HDF5" in complaint()


@pytest.mark.parametrize("way", ["external link", "soft link", "external storage", "virtual"])
def test_hdf5_never_leads_to_another_file(root, complaint, way):
    row, source = b'{"article": ["A"], "abstract": ["B"]}', str(root / "source")
    kind = f"S{len(row)}"
    with h5py.File(source, "w") as file:
        file.create_dataset("rows", data=[row], dtype=kind)
    with h5py.File(root / "nyt.test.h5df", "w") as file:
        if way == "external link":
            file["dataset"] = h5py.ExternalLink(source, "rows")
        elif way == "soft link":
            file["away"] = h5py.ExternalLink(source, "/")
            file["dataset"] = h5py.SoftLink("/away/rows")
        elif way == "external storage":
            (root / "raw").write_bytes(row)
            file.create_dataset("dataset", (1,), kind, external=[(root / "raw", 0, len(row))])
        else:
            layout = h5py.VirtualLayout((1,), kind)
            layout[:] = h5py.VirtualSource(source, "rows", (1,), kind)
            file.create_virtual_dataset("dataset", layout)
    assert "those are never followed" in complaint()


@pytest.mark.parametrize("folders", [("", ""), ("CNN_DM", "NYT")])
def test_each_corpus_takes_its_own_hdf5_files(root, opened, folders):
    for folder, prefix in zip(folders, ["cd", "nyt"], strict=True):
        write_rows(root / folder / f"{prefix}.test.h5df", [ROW | {"article": [prefix]}])
    assert [next(c.articles("test")).text for c in (open_corpus(root), opened())] == ["cd", "nyt"]


@pytest.mark.parametrize("name", ["data/2007/01.tgz", "2007/01/01/1.xml", "nyt.test.h5df"])
def test_nyt_is_not_taken_for_cnndm(root, name):
    write_files(root, {name: b""})
    with pytest.raises(UserError, match="holds the New York Times corpus, not CNN/DailyMail"):
        open_corpus(root)


@pytest.mark.parametrize("name", ["cd.test.h5df", "3.0.0/test.parquet", "cnn/stories/a.story"])
def test_cnndm_is_not_taken_for_nyt(root, complaint, name):
    assert "no corpus in a known layout" in complaint()
    write_files(root, {name: b""})
    assert "a layout of CNN/DailyMail's" in complaint()
