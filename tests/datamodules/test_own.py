"""A user's corpus: any way of saving it gives the same documents, or one error."""

import codecs
import csv
import gzip
import io
import json
import random
import tempfile
import unicodedata
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datamodules.corpora.layouts import open_corpus
from datamodules.documents import load_documents
from datamodules.own.corpus import OwnArticles
from datamodules.own.rows import Options
from datamodules.records.columns import Column, as_list
from datamodules.records.formats import read_records
from datamodules.text.processor import TextRecipe
from stas_core import UserError
from stas_core.store import Store

SPLITS = ("train", "validation", "test")
ROWS = [
    {
        "id": n,
        "text": f'Café {n} opened; it’s "new", at last.\n\nAll came.\u2028Was it busy?',
        "summary": f"Café {n} opens. All come.",
    }
    for n in range(10)
]
LISTED = [
    r | {"text": ["It's one. Or two.", f'A "{r["id"]}".'], "summary": ["A b", "C d"]} for r in ROWS
]


def lines(rows, **options):
    return "".join(json.dumps(row, ensure_ascii=False, **options) + "\n" for row in rows)


def table(rows, **options):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]), **{"lineterminator": "\n"} | options)
    writer.writeheader()
    writer.writerows(rows)
    return out.getvalue()


def parquet(rows, **types):
    out, data = io.BytesIO(), pa.Table.from_pylist(rows)
    columns = {n: data[n].cast(types[n]) if n in types else data[n] for n in data.column_names}
    pq.write_table(pa.table(columns), out)
    return out.getvalue()


def changed(rows, change, *names):
    return [row | {name: change(row[name]) for name in names} for row in rows]


def misread(text):
    return text.encode().decode("latin-1")


def numbered(numbers, **more):
    return [{"id": n, "text": f"Text {n} is here.", "summary": "A gist."} | more for n in numbers]


@pytest.fixture
def own(tmp_path):
    """Opens files, by name, in a new folder. One file is given itself."""

    def own(files, seed=0, **options):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        for name, content in files.items():
            (folder / name).parent.mkdir(exist_ok=True)
            content = lines(content) if isinstance(content, list) else content
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        path = folder / name if name.startswith("a") else folder
        return OwnArticles(path, Options(**options), seed, Store(tmp_path / "cache"))

    return own


def ids(corpus):
    return [[each.id for each in corpus.articles(s)] if corpus.has(s) else [] for s in SPLITS]


def fingerprints(corpus):
    return [corpus.fingerprint(split) for split in SPLITS]


def documents(corpus, tmp_path):
    recipe = TextRecipe("builtin", ptb=False)
    return list(load_documents(Store(tmp_path), corpus, "test", None, 0, recipe))


EMPTY = [{"id": 20, "text": "NaN", "summary": ""}, {"id": 21, "text": None, "summary": "A."}]
SAVED = {
    "a.csv": table(ROWS),
    "a.parquet": parquet(ROWS),
    "a-shuffled.jsonl": random.Random(0).sample(ROWS, 10),
    "a-marked.jsonl.gz": gzip.compress(codecs.BOM_UTF8 + lines(ROWS).strip().encode()),
    "a-blank.ndjson": lines(ROWS).replace("\n", "\r\n  \r\n").encode("utf-16"),
    "a-array.json": json.dumps(ROWS, indent="\t"),
    "a-pretty.jsonl": lines(ROWS, indent=1),
    "a-wrapped.json": json.dumps({"version": 1, "data": ROWS}),
    "a-pandas.json": json.dumps({k: {n: r[k] for n, r in enumerate(ROWS)} for k in ROWS[0]}),
    "a-decomposed.jsonl": unicodedata.normalize("NFD", lines(ROWS)),
    "a-floats.jsonl": [*changed(ROWS, float, "id"), {"text": float("nan")}],
    "a-misnamed.csv": lines(ROWS),
    "a-excel.CSV": "\ufeffsep=;\r\n" + table(ROWS, delimiter=";", lineterminator="\r\n") + ";;\r\n",
    "a-mac.csv": table(ROWS).replace("\n", "\r"),
    "a-unicode.txt": table(ROWS, delimiter="\t").encode("utf-16"),
    "a-padded.csv": "Export of 3 May\n\n" + table(ROWS).replace("id,text,s", " ID , Text ,S"),
    "a-index.csv": table([{"": 7} | row for row in [*changed(ROWS, float, "id"), *EMPTY]]),
    "a-joined.csv": table(ROWS[:4]) + table(ROWS[4:]),
    "a-joined-marks.csv": "".join(
        "\ufeff" + table(part, quoting=csv.QUOTE_ALL) for part in (ROWS[:4], ROWS[4:])
    ),
    "a-joined-unlike.csv": table(ROWS[:4])
    + table([{"url": "x"} | {k.title(): row[k] for k in reversed(row)} for row in ROWS[4:]]),
    "a-twice.csv": table(ROWS).encode().decode("cp1252"),
    "a-thrice.jsonl": changed(ROWS, lambda t: misread(misread(t)), "text", "summary"),
    "a-index.json": json.dumps(dict(enumerate(ROWS))),
    "a-split.json": json.dumps({"columns": list(ROWS[0]), "data": [[*r.values()] for r in ROWS]}),
    "a-lists.json": json.dumps({key: [row[key] for row in ROWS] for key in ROWS[0]}),
    "a-jsonlite.json": json.dumps(changed(ROWS, lambda cell: [cell], "id", "text", "summary")),
    "a-mongo.jsonl": changed(ROWS, lambda n: {"$oid": str(n)}, "id"),
    "a-spaces.csv": table(changed(ROWS, lambda t: f" {t} ".replace(" ", "\xa0"), "text")),
    "a-types.parquet.gz": gzip.compress(
        parquet(ROWS + EMPTY, text=pa.large_string(), summary=pa.dictionary(pa.int8(), pa.string()))
    ),
    "a-bytes.parquet": parquet(ROWS, text=pa.binary(), id=pa.float64()),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_corpus_as_people_save_it_is_the_clean_one(own, name):
    assert fingerprints(own({name: SAVED[name]})) == fingerprints(own({"a.jsonl": ROWS}))


@pytest.mark.parametrize("text", ["The CAFÉ’S door.", "SÃO PAULO, château", "A \\nu in \\text{x}"])
def test_sound_text_is_neither_mended_nor_doubted(own, text):
    corpus = own({"test.jsonl": numbered([1], text=text)})
    assert [each.text for each in corpus.articles("test")] == [text]
    assert len(corpus.record()["notes"]) == 1  # the columns


@pytest.mark.parametrize("text", ["To the Île de Ré.", "To the Île.", "Ask Woś.", "A ™ sign."])
def test_one_character_that_was_encoded_twice_is_mended(own, text):
    corpus = own({"test.jsonl": numbered([1], text=text.encode().decode("cp1252"))})
    assert [each.text for each in corpus.articles("test")] == [text]


def test_windows_1252(own, capsys):
    rows = changed(ROWS, lambda text: text.replace("\u2028", " "), "text")
    saved = own({"a.csv": table(rows).encode("cp1252")})
    assert fingerprints(saved) == fingerprints(own({"a.jsonl": rows}))
    assert "Windows-1252" in capsys.readouterr().err


@pytest.mark.parametrize("spell", [json.dumps, repr, lambda x: str(np.array(x, object))])
def test_lists_are_sentences_in_every_format(own, tmp_path, spell):
    clean = own({"a.jsonl": LISTED})
    spelled = changed(LISTED, spell, "text", "summary")
    for files in {"a.csv": table(spelled)}, {"a.jsonl": spelled}, {"a.parquet": parquet(LISTED)}:
        assert fingerprints(own(files)) == fingerprints(clean)
    [document] = documents(clean, tmp_path)
    assert document.sentences == ("It's one. Or two.", f'A "{document.id}".')
    assert document.references == (("A b", "C d"),)


@given(st.lists(st.lists(st.text("a '\"\\\n,[]é"), max_size=3), min_size=1, max_size=3))
def test_a_list_that_python_or_numpy_wrote_reads_back(lists):
    arrays = np.empty(len(lists), object)
    arrays[:] = [None] * len(lists)
    for index, each in enumerate(lists):
        arrays[index] = np.array(each, object)
    assert as_list(repr(lists), "") == as_list(str(arrays), "") == lists


@pytest.mark.parametrize(
    "text",
    ["[Reuters] It rained.", "['Tis so] he said.", "[1] See [2]", "[1]", '["Go," "Stop"] he said.'],
)
def test_prose_in_brackets_is_no_list(text):
    assert as_list(text, "") == text


@pytest.mark.parametrize(
    ("cells", "options", "references"),
    [
        ({"summary": "It is. So it is.\nYes"}, {}, [["It is.", "So it is.", "Yes"]]),
        ({"summaries": ["It is. So it is.", "No"]}, {}, [["It is.", "So it is."], ["No"]]),
        ({"target": ["A b", "C d"]}, {"summary_list": "references"}, [["A b"], ["C d"]]),
        ({"references": ["A b", "C d"]}, {"summary_list": "sentences"}, [["A b", "C d"]]),
        ({"summary": [["A b", "C d"], ["E f"]]}, {}, [["A b", "C d"], ["E f"]]),
        ({"x": "A b", "y": None, "z": "C d"}, {"summary_column": "x,y,z"}, [["A b"], ["C d"]]),
    ],
)
def test_references(own, tmp_path, cells, options, references):
    corpus = own({"test.jsonl": [{"text": "A b."} | cells]}, **options)
    assert list(map(list, documents(corpus, tmp_path)[0].references)) == references


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(*[st.text('a é😀,;"\n\t\u2028').map("x".__add__)] * 2), min_size=1, max_size=4
    ),
    st.sampled_from(["utf-8", "utf-16"]),
    st.sampled_from([table, lines, json.dumps, lambda rows: table(rows, delimiter=";")]),
    st.integers(16, 40),
)
def test_records_do_not_depend_on_where_blocks_end(pairs, encoding, write, block):
    rows = [{"text": text, "summary": summary} for text, summary in pairs]
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr("datamodules.records.source._BLOCK", block)
        path = Path(folder, "file")
        path.write_bytes(gzip.compress(write(rows).replace("\n", "\r\n").encode(encoding)))
        records = read_records(str(path), [Column("text", ("text",), "")])
        assert [record.cells for record in records] == rows


@pytest.mark.parametrize("write", [table, lines, json.dumps])
def test_the_first_record_comes_before_the_file_is_read(tmp_path, monkeypatch, write):
    monkeypatch.setattr("datamodules.records.source._BLOCK", 1000)
    (tmp_path / "a").write_text(write(ROWS * 50) + "\0")
    records = read_records(str(tmp_path / "a"), [Column("text", ("text",), "")])
    assert next(records).cells["text"] == ROWS[0]["text"]
    with pytest.raises(UserError, match="NUL"):
        list(records)


@pytest.mark.parametrize(("count", "sizes"), [(3, [1, 1, 1]), (7, [5, 1, 1]), (50, [40, 5, 5])])
def test_seeded_splits(own, count, sizes):
    dealt = ids(own({"a.jsonl": numbered(range(count))}))
    assert list(map(len, dealt)) == sizes and len({*dealt[0], *dealt[1], *dealt[2]}) == count
    assert ids(own({"a.jsonl": numbered(range(count))}, seed=1)) != dealt


def test_copies_stay_together_and_rows_without_ids_or_summaries_have_their_place(own):
    rows = [{"text": f"Café {n} is here.", "summary": "A gist."} for n in range(10)]
    copies = changed(rows, lambda text: text.upper().replace(" ", "\n"), "text")
    rows += [*copies, {"text": "It has no summary."}]
    corpus = own({"a.jsonl": rows}, test_share=0.5)
    assert list(map(len, ids(corpus))) == [9, 2, 10] and corpus.record()["overlaps"] == []
    assert len({name for split in ids(corpus) for name in split}) == 21
    assert fingerprints(own({"a.jsonl": rows[::-1]}, test_share=0.5)) == fingerprints(corpus)


def test_files_and_a_column_give_the_same_splits(own):
    parts = {"Train": range(5), "dev": [5, 6], "test ": [7]}
    column = own({"a.jsonl": [r for s, part in parts.items() for r in numbered(part, split=s)]})
    files = {
        "data/train-00000-of-00002.parquet": parquet(numbered(range(3))),
        "data/train-00001-of-00002.parquet": parquet(numbered([3, 4])),
        "mine_val.csv": table(numbered([5, 6])),
        "test/part1.jsonl": numbered([7]),
        "._test.csv": b"\0",
        "notes.json": "{}",
    }
    assert ids(column) == [list("01234"), ["5", "6"], ["7"]]
    assert fingerprints(folder := own(files)) == fingerprints(column)
    assert "names match no split: notes.json" in folder.record()["notes"][-1]


def test_a_missing_split_is_drawn_from_training_and_the_given_one_is_kept(own):
    corpus = own({"train.jsonl": numbered(range(20)), "test.jsonl": numbered(range(2, 22))})
    train, validation, test = ids(corpus)
    assert test == [str(n) for n in range(2, 22)] and len(train) == 19
    assert validation in (["0"], ["1"])  # the others are test documents too
    assert "no validation split, so 1 validation" in " ".join(corpus.record()["notes"])


def test_documents_in_two_splits_are_found_whatever_their_spelling(own):
    copy = {"text": "CAFE\u0301  0 opened ; it 's “new” at last . All came. Was it busy"}
    test = numbered([30]) + numbered([31], **copy)
    corpus = own({"train.csv": table(ROWS), "val.jsonl": numbered([20]), "test.jsonl": test})
    assert corpus.record()["overlaps"] == [
        {
            "splits": ["train", "test"],
            "documents": 1,
            "of": 2,
            "examples": [["0 (train.csv, line 2)", "31 (test.jsonl, line 2)"]],
        }
    ]


def test_ids_that_each_file_counts_from_nought_are_told_apart(own):
    files = {f"{split}.jsonl": numbered([0], text=f"For {split}.") for split in SPLITS}
    assert ids(own(files)) == [["train-0"], ["validation-0"], ["test-0"]]


def test_a_file_is_parsed_once_and_again_when_it_changes(own, monkeypatch):
    before = fingerprints(own({"a.jsonl": ROWS}))
    assert fingerprints(own({"a.jsonl": changed(ROWS, str.upper, "summary")})) != before
    monkeypatch.setattr("datamodules.own.rows.read_records", None)
    assert fingerprints(own({"a.jsonl": ROWS})) == before
    assert fingerprints(own({"a.jsonl": ROWS}, seed=3)) != before


@pytest.mark.parametrize(
    ("rows", "options", "note"),
    [
        (ROWS, {"text_column": "summary", "summary_column": "text"}, "the right way round"),
        (ROWS + EMPTY, {}, "no text were left out: 2, the first at a.jsonl, line 11"),
        (numbered(range(3), summary="Мост"), {}, "mostly in other letters: 3"),
        (ROWS + numbered([10], text="a" * 32_767), {}, "Excel cuts"),
        (numbered(range(3), summary="A b.\\nC d."), {}, "that have them: 3, the first at a.jsonl"),
        (
            ROWS + numbered([10], summary="#NAME?"),
            {},
            "trained on: 1, the first at a.jsonl, line 11",
        ),
        (changed(ROWS, misread, "text"), {}, "were repaired: 10"),
        (numbered(range(3), text=["It rained. We left."] * 2), {}, "If they are paragraphs"),
        (ROWS + ROWS[:1], {}, "repeat another of their own split were kept: 1"),
    ],
)
def test_what_is_doubtful_gets_a_note(own, rows, options, note):
    assert note in " ".join(own({"a.jsonl": rows}, **options).record()["notes"])


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        ({"a.csv": table(ROWS)}, {"text_column": "txt"}, "'text', 'summary'. Did you mean 'text'?"),
        ({"a.jsonl": ROWS}, {"summary_column": "sumary"}, "Did you mean 'summary'?"),
        ({"a.jsonl": ROWS}, {"summary_column": "summary,x"}, "has no column 'x'"),
        ({"a.csv": "Export\nid;prose\n1;A b."}, {}, "for the text: it has 'id', 'prose'"),
        ({"a.csv": "text,gist\nA b.,C"}, {}, "no column for the summary: it has 'text', 'gist'"),
        ({"a.csv": "body,text\nA,B"}, {}, "'text' and 'body', and each could be the text"),
        ({"a.csv": "Text,text\nA,B"}, {}, "more than one column 'text'"),
        ({"a.csv": "text,summary\nA\nb,c"}, {}, "line 2 has 1 field, and the header has 2"),
        ({"a.csv": 'text,summary\n"A \\"b\\" c",d'}, {}, 'or written as \\"'),
        ({"a.csv": "text,summary\n\"['A', 'B\",c"}, {}, "line 2: 'text' opens like a list"),
        ({"a.tsv": '"text"\t"summary"\n"A \\"b\\" c"\t"d"'}, {}, 'or written as \\"'),
        ({"a.tsv": '"text"\t"summary"\n"1"\t"A b"\t"C"'}, {}, "row.names=FALSE"),
        ({"a.json": json.dumps({"train": ROWS, "test": ROWS})}, {}, "rows: 'train', 'test'"),
        ({"test/state.json": "{}", "test/data.arrow": ""}, {}, "to_parquet"),
        ({f"test-0-of-2-{end}.jsonl": ROWS for end in "ab"}, {}, "could be the test split"),
        ({"a.csv": "text,summary\n"}, {}, "has no rows"),
        ({"a.csv": "text,summary\n1,2"}, {}, "has no words under 'text'"),
        ({"a.json": json.dumps(ROWS)[:-1]}, {}, "array that opens on line 1 never closes"),
        ({"a.jsonl": '{"text": "A"}\n{"text": "B",}'}, {}, "line 2 is not valid JSON"),
        ({"a.xlsx": b"PK\x03\x04"}, {}, "Excel"),
        ({"a.jsonl": numbered([1], text=7)}, {}, "line 1: 'text' holds the value 7"),
        ({"a.jsonl": '{"text": "A \\ud800"}'}, {}, "surrogate"),
        ({"a.jsonl": numbered([1], text=["A", "b"])}, {}, "a list of single words"),
        ({"a.jsonl": numbered([1], summary=["One two. Six."] * 2)}, {}, "data.summary_list="),
        ({"a.jsonl": ROWS + numbered([3])}, {}, "line 11 has the id '3', as has a.jsonl, line 4"),
        ({"a.jsonl": numbered([1]) + numbered([1], summary="B")}, {}, "several references"),
        ({"a.jsonl": numbered([1], split="eval")}, {}, "holds 'eval', which is not the name"),
        ({"a.jsonl": numbered([1], split="test") + numbered([2])}, {}, "line 2 has no split"),
        ({"a.jsonl": ROWS[:2]}, {}, "too small to split"),
        ({"a.jsonl": ROWS}, {"test_share": 0.9}, "leave nothing for training"),
        ({"test.jsonl": numbered([1], split="train")}, {}, "the file's name says test"),
        ({"test.jsonl": ROWS}, {}, "has no validation split"),
        ({"dev.jsonl": ROWS, "test.csv": "text\nA b."}, {}, "no summaries in its test split"),
        ({"dev.jsonl": ROWS, "val.jsonl": ROWS}, {}, "could be the validation split"),
        ({"x.jsonl": ROWS, "y.jsonl": ROWS}, {}, "none is named for a split"),
        ({"test-00000-of-00002.jsonl": ROWS}, {}, "1 of the 2 shards"),
    ],
)
def test_what_is_wrong_or_ambiguous_gets_one_error(own, files, options, message):
    with pytest.raises(UserError) as caught:
        corpus = own(files, **options)
        corpus.fingerprint("validation"), corpus.fingerprint("test")
    assert message in str(caught.value) and "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["test.csv", "train.jsonl", "train.jsonl/"])
def test_a_users_corpus_given_as_cnndm_is_sent_to_data_own(tmp_path, name):
    (tmp_path / name).write_text(table(ROWS))
    with pytest.raises(UserError, match=r"data\.own=PATH"):
        list(open_corpus(tmp_path / name if name.endswith("/") else tmp_path).articles("test"))
