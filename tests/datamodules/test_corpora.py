import csv
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datamodules.corpora.corpus import Article
from datamodules.corpora.layouts import bundled_sample, open_corpus
from datamodules.documents import load_documents
from datamodules.text.processor import TextRecipe
from stas_core import UserError
from stas_core.store import Store

PLAIN = TextRecipe("builtin", ptb=False)
SPLITS = ("train", "validation", "test")
LISTS = {"train": "all_train.txt", "validation": "all_val.txt", "test": "all_test.txt"}


def url(split, number):
    return f"http://news.invalid/{split}/{number}"


def story_id(split, number):
    return hashlib.sha1(url(split, number).encode()).hexdigest()


def stories_of(split):
    """Six pairs of sentences and highlights. The third has one sentence."""
    body = ["A café opened, at last.", 'Its owner said "come in" to all.', "Was it busy?"]
    return [
        (
            [f"This is {split} story {n} of six.", *(body if n != 2 else [])],
            [f"Story {n} .", "Yes!"],
        )
        for n in range(6)
    ]


def rows_of(split):
    return [
        {"id": story_id(split, n), "article": " ".join(text), "highlights": "\n".join(summary)}
        for n, (text, summary) in enumerate(stories_of(split))
    ]


def write_parquet(folder):
    for split in SPLITS:
        for shard in range(3):
            table = pa.Table.from_pylist(rows_of(split)[2 * shard : 2 * shard + 2])
            pq.write_table(table, folder / f"{split}-0000{shard}-of-00003.parquet")


def write_rows(path, rows):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def write_csv(folder):
    for split in SPLITS:
        write_rows(folder / f"{split}.csv", rows_of(split))


def write_stories(folder):
    for name in ("cnn/stories", "dailymail/stories", "url_lists"):
        (folder / name).mkdir(parents=True)
    for split in SPLITS:
        urls = "".join(f"{url(split, n)}\r\n" for n in range(6))
        (folder / "url_lists" / LISTS[split]).write_text(urls)
        for n, (text, summary) in enumerate(stories_of(split)):
            blocks = text + [f"@highlight\n\n{line.removesuffix(' .')}" for line in summary]
            path = folder / ("cnn", "dailymail")[n % 2] / "stories" / f"{story_id(split, n)}.story"
            path.write_text("\n\n".join(blocks), encoding="utf-8")


def write_stas(folder):
    for split, stem in zip(SPLITS, ("train", "valid", "test"), strict=True):
        for side, kind in enumerate(("article", "summary")):
            lines = "".join(" <S_SEP> ".join(pair[side]) + "\n" for pair in stories_of(split))
            (folder / f"{stem}.{kind}").write_text(lines, encoding="utf-8")


WRITERS = {"parquet": write_parquet, "csv": write_csv, "stories": write_stories, "stas": write_stas}
TEST_FILES = {
    "parquet": "test-00001-of-00003.parquet",
    "csv": "test.csv",
    "stories": f"cnn/stories/{story_id('test', 0)}.story",
    "stas": "test.article",
}


@pytest.fixture
def make(tmp_path):
    def make(layout, name="corpus"):
        (tmp_path / name).mkdir(parents=True)
        WRITERS[layout](tmp_path / name)
        return tmp_path / name

    return make


def read(folder, split="test"):
    return list(open_corpus(folder).articles(split))


def complaint(folder, split="test"):
    with pytest.raises(UserError) as caught:
        open_corpus(folder).fingerprint(split)
        read(folder, split)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def replace(path, old, new):
    assert old in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old, new, 1))


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("layout", WRITERS)
def test_every_layout_gives_the_same_documents(make, tmp_path, layout, split):
    corpus = open_corpus(make(layout))
    documents = load_documents(Store(tmp_path / "cache"), corpus, split, None, 0, PLAIN)
    assert (corpus.layout, corpus.is_sample) == (layout, False)
    assert [(d.sentences, d.references) for d in documents] == [
        (tuple(text), () if split == "train" else (tuple(summary),))
        for text, summary in stories_of(split)
    ]
    ids = [f"{split}-{n + 1}" if layout == "stas" else story_id(split, n) for n in range(6)]
    assert [d.id for d in documents] == ids


@pytest.mark.parametrize(("layout", "inner"), [("parquet", "3.0.0"), ("csv", "cnn_dailymail")])
def test_the_folder_above_is_accepted(make, layout, inner):
    folder = make(layout, f"download/{inner}")
    assert read(folder.parent) == read(folder)


@pytest.mark.parametrize("layout", WRITERS)
def test_a_fingerprint_follows_content_and_not_place(make, tmp_path, layout):
    first = make(layout)
    second = shutil.copytree(first, tmp_path / "moved", copy_function=shutil.copyfile)
    before = [open_corpus(first).fingerprint(split) for split in SPLITS]
    assert [open_corpus(second).fingerprint(split) for split in SPLITS] == before

    path = second / TEST_FILES[layout]
    status = path.stat()
    replace(path, b"six", b"ten")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    after = [open_corpus(second).fingerprint(split) for split in SPLITS]
    assert after[:2] == before[:2]
    assert after[2] != before[2]


def test_a_great_many_stories_are_fingerprinted_by_size_and_time(make, tmp_path, monkeypatch):
    monkeypatch.setattr("datamodules.corpora.stories._MOST_FILES_READ", 3)
    folder = make("stories")
    before = open_corpus(folder).fingerprint("test")
    folder = folder.rename(tmp_path / "moved")
    assert open_corpus(folder).fingerprint("test") == before
    path = folder / TEST_FILES["stories"]
    later = path.stat().st_mtime + 1
    replace(path, b"six", b"ten")
    os.utime(path, (later, later))
    assert open_corpus(folder).fingerprint("test") != before


@pytest.mark.parametrize("layout", WRITERS)
def test_a_missing_split_is_an_error_only_when_asked_for(make, layout):
    folder = make(layout)
    for path in list(folder.rglob("*val*")):
        path.unlink()
    assert [open_corpus(folder).has(split) for split in SPLITS] == [True, False, True]
    assert len(read(folder)) == 6
    assert f"{folder} has no validation split. Add " in complaint(folder, "validation")


def test_a_path_that_is_no_corpus(tmp_path):
    assert "absent does not exist" in complaint(tmp_path / "absent")
    (tmp_path / "notes.txt").touch()
    assert "notes.txt is a file" in complaint(tmp_path / "notes.txt")
    assert "no corpus in a known layout" in complaint(tmp_path)


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_which_columns_are_needed(tmp_path, suffix):
    rows = [{"article": "One.", "abstract": "Two."}]
    for split in ("train", "test"):
        if suffix == "csv":
            write_rows(tmp_path / f"{split}.csv", rows)
        else:
            pq.write_table(pa.Table.from_pylist(rows), tmp_path / f"{split}.parquet")
    assert read(tmp_path, "train") == [Article("train-1", "One.", "")]
    expected = f"test.{suffix} has no column 'highlights': it has 'article', 'abstract'"
    assert expected in complaint(tmp_path)


def test_parquet_nulls_are_empty_and_other_types_are_refused(tmp_path):
    path = tmp_path / "test.parquet"
    pq.write_table(
        pa.table({"article": ["A.", None], "highlights": [None, "B"], "id": [0, None]}), path
    )
    assert read(tmp_path) == [Article("0", "A.", ""), Article("test-2", "", "B")]
    pq.write_table(pa.table({"article": ["A."], "highlights": [["B"]]}), path)
    assert "row 1: the column 'highlights' holds list" in complaint(tmp_path)


def test_parquet_shards_must_be_one_whole_set(make):
    folder = make("parquet")
    (folder / "train-00001-of-00003.parquet").rename(folder / "validation.parquet")
    assert "train-00001-of-00003.parquet is missing" in complaint(folder, "train")
    assert "mixes sets of validation files" in complaint(folder, "validation")
    assert len(read(folder)) == 6


@pytest.mark.parametrize(
    ("damage", "expected"),
    [
        (lambda data: data[: len(data) // 2], "is truncated or damaged"),
        (lambda data: b"", "is truncated or damaged"),
        (lambda data: data[:4] + b"\xff" * 300 + data[304:], "is truncated or damaged"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "is a Git LFS pointer"),
    ],
)
def test_a_damaged_parquet_file_is_named(make, damage, expected):
    path = make("parquet") / TEST_FILES["parquet"]
    path.write_bytes(damage(path.read_bytes()))
    assert f"{path} {expected}" in complaint(path.parent)


def test_a_link_to_nowhere_is_named(tmp_path):
    (tmp_path / "test.parquet").symlink_to(tmp_path / "gone")
    assert "test.parquet is not a file that can be read" in complaint(tmp_path)


def test_bad_utf8_in_parquet_names_the_row(tmp_path):
    articles = pa.array([b"Fine.", b"caf\xe9"]).view(pa.string())
    table = pa.table({"article": articles, "highlights": ["A", "B"]})
    pq.write_table(table, tmp_path / "test.parquet")
    assert "row 2 is not valid UTF-8" in complaint(tmp_path)


@pytest.mark.parametrize(("layout", "line"), [("stories", 3), ("stas", 1)])
def test_bad_utf8_in_text_names_the_line(make, layout, line):
    folder = make(layout)
    replace(folder / TEST_FILES[layout], "é".encode(), b"\xe9")
    assert f"{folder / TEST_FILES[layout]}, line {line}: byte 0xe9" in complaint(folder)


@given(
    st.lists(
        st.tuples(*[st.text('a é,"\n\u2028\ufeff').map("a".__add__)] * 2), min_size=1, max_size=4
    )
)
def test_csv_keeps_any_text(pairs):
    with tempfile.TemporaryDirectory() as folder:
        write_rows(Path(folder, "test.csv"), [{"highlights": h, "article": a} for a, h in pairs])
        assert [(a.text, a.highlights) for a in read(Path(folder))] == pairs


def test_strict_csv_is_taken_to_the_letter_as_cached_documents_were(tmp_path):
    text = 'article,highlights,ID\n"a\rb\r\n", c,x\n,,\n\narticle,highlights,ID\n "d",\0e,y\n'
    (tmp_path / "test.csv").write_bytes(text.encode())
    assert [each[:3] for each in read(tmp_path)] == [
        ("test-1", "a\rb\r\n", " c"),
        ("test-2", "", ""),
        ("test-3", "article", "highlights"),
        ("test-4", ' "d"', "\0e"),
    ]


def test_other_csv_is_forgiven(tmp_path):
    (tmp_path / "test.csv").write_bytes("id;article;highlights\rx;é;b\r;;\r".encode("cp1252"))
    assert [each[:3] for each in read(tmp_path)] == [("x", "é", "b")]


@pytest.mark.parametrize(("ids", "name"), [({"ID": "x"}, "test-1"), ({"id": b"\xff"}, r"b'\xff'")])
def test_parquet_gives_the_ids_that_cached_samples_were_drawn_by(tmp_path, ids, name):
    table = pa.Table.from_pylist([{"article": "A", "highlights": "B"} | ids])
    pq.write_table(table, tmp_path / "test.parquet")
    assert read(tmp_path)[0].id == name


def test_csv_takes_a_huge_field(tmp_path):
    write_rows(tmp_path / "test.csv", [{"article": "word " * 100_000, "highlights": "A"}])
    assert len(read(tmp_path)[0].text) == 500_000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('article,highlights\na,"b\nc"\nd,"cut', "line 4 is not valid CSV"),
        ("article,highlights\na,b\ncut", "line 3 has 1 field, and the header has 2"),
        ("article,highlights\na, b,c\n", "line 2 has 3 fields, and the header has 2"),
        ("article,highlights,article\n", "more than one column 'article'"),
        ("", "no column at all"),
    ],
)
def test_broken_csv(tmp_path, text, expected):
    (tmp_path / "test.csv").write_text(text)
    assert expected in complaint(tmp_path)


def test_a_listed_story_with_no_file_is_an_error(make):
    folder = make("stories")
    (folder / "dailymail" / "stories" / f"{story_id('test', 3)}.story").unlink()
    message = complaint(folder)
    assert f"all_test.txt, line 4: there is no {story_id('test', 3)}.story" in message
    assert "1 of 6 are missing" in message


def test_unlisted_stories_are_for_training_only_if_both_other_lists_exist(make):
    folder = make("stories")
    listed = read(folder, "train")
    (folder / "url_lists" / "all_train.txt").unlink()
    (folder / "cnn" / "stories" / f"._{story_id('test', 0)}.story").write_bytes(b"\xff")
    assert read(folder, "train") == sorted(listed)
    (folder / "url_lists" / "all_test.txt").unlink()
    assert "has no train split" in complaint(folder, "train")


def test_real_stories_read_as_the_hub_copy_has_them(shared_data):
    stories = open_corpus(shared_data / "cnn-stories")
    assert not stories.has("validation")
    for split, count, in_both in (("train", 20, 6), ("test", 10, 10)):
        articles = set(stories.articles(split))
        assert len(articles) == count
        assert len(articles & set(read(shared_data / "cnn-cased", split))) == in_both


@pytest.mark.parametrize("split", ["train", "test"])
def test_stas_line_counts_must_agree(make, split):
    folder = make("stas")
    replace(folder / f"{split}.summary", b"\n", b" ")
    assert f"{split}.article has 6 lines and {split}.summary has 5" in complaint(folder, split)


def test_stas_summaries_are_needed_except_for_training(make):
    folder = make("stas")
    for path in list(folder.glob("*.summary")):
        path.unlink()
    assert len(read(folder, "train")) == 6
    assert "test.summary is missing" in complaint(folder)


def test_stas_sentences_are_taken_as_they_are(tmp_path):
    (tmp_path / "test.article").write_text("One . Don't <S_SEP> <S_SEP>(two)\r\n <S_SEP> \nC\n")
    (tmp_path / "test.summary").write_text("It's <S_SEP> b\nlost\nc")
    recipe = TextRecipe("stanza", ptb=True)
    documents = load_documents(Store(tmp_path), open_corpus(tmp_path), "test", None, 0, recipe)
    assert [(d.id, d.sentences, d.references) for d in documents] == [
        ("test-1", ("One . Don't", "(two)"), (("It's", "b"),)),
        ("test-3", ("C",), (("c",),)),
    ]


def test_the_bundled_sample(tmp_path):
    sample = bundled_sample()
    splits = [load_documents(Store(tmp_path), sample, s, None, 0, PLAIN) for s in SPLITS]
    everything = [document for split in splits for document in split]
    assert sample.is_sample
    assert [len(split) for split in splits] == [24, 8, 8]
    assert len({d.id for d in everything}) == len({d.sentences for d in everything}) == 40
    assert all(8 <= len(d.sentences) <= 14 for d in everything)
    assert all(len(d.references[0]) == 3 for d in everything[24:])


def test_reading_loads_no_heavy_library():
    code = (
        "import sys, datamodules.documents, datamodules.corpora.layouts;"
        "print(*{'torch', 'huggingface_hub', 'stanza', 'nltk'} & set(sys.modules))"
    )
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root).strip() == b""
