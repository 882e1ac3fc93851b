"""`summarize` with the methods that need no model: its inputs, lengths and outputs."""

import codecs
import csv
import doctest
import gzip
import io
import json
import re
import textwrap

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import experiments.summarize
from datamodules.corpora.layouts import bundled_sample
from datamodules.fiction.layouts import bundled_stories
from datamodules.records.source import read_text
from datamodules.subwords import Limits
from datamodules.text.markup import parse_html
from experiments.methods.stas_text import overlapping_windows
from experiments.methods.text import Length, Passage, best
from experiments.summarize import summarize
from experiments.summarizing.inputs import MOST_CHARACTERS
from experiments.summarizing.summarizer import usual_length
from stas_core import Document, UserError
from summarizers.selection import Selector
from tests.test_structure import NETWORKS, loaded_by

PARAGRAPHS = [
    [
        "A well-known café in Harrow Mills reopened on Monday, two years after a flood.",
        'The mayor, Dr. Odile Ferrant, said the town "couldn\'t wait" for the U.S. Army grant.',
    ],
    [
        "The council paid the £3.2 million cost of the café and the flood wall from its reserves.",
        "Engineers raised the floor by a metre; the wall is to be finished in June.",
        "Pupils from St. Anne's were the first customers.",
    ],
    ["Shopkeepers said that trade had halved since the flood, and that the café would help."],
]
SENTENCES = [sentence for paragraph in PARAGRAPHS for sentence in paragraph]
LINES = [" ".join(paragraph) for paragraph in PARAGRAPHS]
TEXT = "\n\n".join(LINES) + "\n"
CURLY = re.sub(r'"(.*?)"', r"“\1”", TEXT).replace("'", "’")
STORY = bundled_stories().stories("train")[0].text
HTML = (
    "<!doctype html><title>News</title><header>The Harrow Post is read daily.</header>"
    "<nav>Home. Sport.</nav><article><h1>Will it last?</h1><script>var a = 'Not text.'</script>"
    + "".join(f"<p>{line.replace('flood', '<b>flo</b>od')}" for line in LINES).replace(
        "£", "&pound;"
    )
    + "<aside>Read this too.</aside></article><footer>All rights reserved.</footer>"
)
MARKDOWN = (
    "---\ntitle: News\n---\n# Will it last?\n\n"
    + TEXT.replace("council", "[council](a.html)").replace("Pupils", "**Pupils**")
    + "\n```\nprint('Not text.')\n```\n"
)
GUTENBERG = (
    "The Project Gutenberg EBook of The Mill\n\n*** START OF THIS PROJECT GUTENBERG EBOOK X ***\n\n"
    f"{TEXT}\n*** END OF THIS PROJECT GUTENBERG EBOOK X ***\n\nYou may copy it. Or not.\n"
)


def wrapped(text, width):
    return "\n".join(textwrap.fill(line, width) for line in text.split("\n"))


def table(*rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue()


def picked(line):
    return [line["sentences"][i] for i in line["selected"]]


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def command(workspace):
    def run(*words):
        done = workspace.ok("summarize", *words, "format=json", bare=True)
        return list(map(json.loads, done.out.splitlines())), done.err

    return run


SAVED = {
    "clean.txt": TEXT,
    "notepad.txt": TEXT.replace("\n", "\r\n").encode("utf-16"),
    "unmarked.txt": TEXT.encode("utf-16-be"),
    "word.txt": wrapped(CURLY, 72).replace("\n", "\r\n").encode("cp1252"),
    "marked.txt.gz": gzip.compress(codecs.BOM_UTF8 + wrapped("\n".join(LINES), 40).encode()),
    "titled.txt": f"Café reopens after the flood\n\n{TEXT}",
    "headline.txt": "Harrow Mills café reopens two years after it was flooded\n"
    + wrapped(TEXT, 72),
    "pasted.txt": wrapped(TEXT, 60).replace("\n", "\n\n"),
    "hidden.html": HTML.replace(
        "<aside>", '<div style="DISPLAY: none">Buy.</div><p hidden>Go.</p><aside>'
    ),
    "body.jsonl": "\n".join(json.dumps({"body": each}) for each in ("", TEXT, None)),
    "title.csv": table(["Document", "Q3 export"], ["id", "text"], [1, TEXT]),
    "title-over-one.csv": table(["Document", "Q3 export"], ["text"], [TEXT]),
    "kinds.csv": table(["body", "type"], ["", "article"], [TEXT, "story"]),
    "page.html": HTML,
    "page": HTML,
    "notes.md": MARKDOWN,
    "book.txt": GUTENBERG,
    "lines.jsonl": "\n" + json.dumps({"Text": wrapped(TEXT, 60)}) + "\n\n",
    "array.json": json.dumps([{"text": TEXT}], indent=1),
    "plain.csv": table(["id", "text"], [1, TEXT]),
    "piped": table(["ID", "Text"], [1, TEXT], delimiter="|"),
    "excel.csv": table(
        ["Article", ""], [], ["ID", " TEXT "], ["", ""], [1, CURLY], [], delimiter=";"
    ).encode("cp1252"),
    "tabs.tsv": f"Export of 3 May\nBody\ttype\n{' '.join(LINES)}\tarticle\n".encode("utf-16"),
    "column.csv": f"Text\n{' '.join(LINES)}\n",
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_ones_summary(command, saved, name):
    [line], _ = command(saved(name, SAVED[name]))
    clean, plain = summarize(TEXT), str.maketrans("“”’", '""\'')
    scored = [
        (s, x) for s, x in zip(line["sentences"], line["scores"], strict=True) if x is not None
    ]
    assert [(s.translate(plain), x) for s, x in scored] == list(
        zip(SENTENCES, clean.scores, strict=True)
    )
    assert "\n".join(picked(line)).translate(plain) == str(clean)
    slices = [" ".join(line["text"][start:end].split()) for start, end in line["spans"]]
    assert slices == line["sentences"]


def test_spans_index_a_text_file_as_python_reads_it(command, saved):
    path = saved("a.txt", GUTENBERG.replace("council", "🏛").replace("\n", "\r\n"))
    [line], err = command(path)
    text = path.read_text(encoding="utf-8")
    assert [text[start:end] for start, end in line["spans"]] == line["sentences"]
    assert "header and licence: 31 words" in err and "Guessed the genre: news" in err


@pytest.mark.parametrize(
    ("text", "newline"), [(TEXT, "\n"), (STORY, "\r\n")], ids=["news", "story"]
)
def test_no_hard_wrap_changes_a_sentence(text, newline):
    clean = summarize(text, method="lead3").sentences
    for width in range(30, 301):
        folded = wrapped(text, width).replace("\n", newline)
        assert summarize(folded, method="lead3").sentences == clean, width


@pytest.mark.parametrize("width", [170, 200, 300])
def test_a_wide_wrap_changes_no_score(width):
    text = "\n\n".join([" ".join(LINES)] * 3)
    assert summarize(wrapped(text, width)).scores == summarize(text).scores


def test_a_nearly_full_title_stays_apart():
    title, text = "Harrow Mills reopens its café two years after the floods", " ".join(LINES[::-1])
    assert summarize(f"{title}\n{wrapped(text, 76)}").sentences[:2] == [title, SENTENCES[-1]]


@pytest.mark.parametrize(
    "sentence",
    [
        "Use List<String>, Pair<B> and a <script> tag for the job.",
        "Set the <title> of the page, and end it with </title> too.",
        "<script> is the tag for code.",
        "<style> is the tag for CSS.",
        "<!-- opens a comment.",
    ],
)
def test_a_tag_that_markdown_mentions_stays_text(sentence):
    text = f"{sentence}\n\n<div>\nIt is <b>so</b>.\n</div>\n\n<style>p {{}}</style>\n\n"
    text += f"<!-- a <note\n\nhere -->\n\n{TEXT}"
    summary = summarize(text.replace("Pupils", "<em>Pupils</em>"), input="markdown")
    assert summary.sentences == [sentence, "It is so.", *SENTENCES]


def test_every_article_is_read_but_no_teaser():
    articles = "".join(f"<article><p>{line}</p></article>" for line in LINES)
    page = f"<div>{articles}</div><div><article>Read on.</article></div>"
    assert summarize(page).sentences == SENTENCES


@pytest.mark.parametrize(
    "lead",
    [
        "Chapter 11. That is what the company faces after it lost $4 billion.",
        "Part 2: The firm will shut in May.",
        "# 1 is what the fans call him.",
        "Project Gutenberg's founder died on Tuesday.",
        "The end of Project Gutenberg's first year was quiet.",
    ],
)
def test_prose_is_not_taken_for_a_heading_or_a_licence(lead):
    summary = summarize(f"{lead}\n\n{TEXT}")
    assert summary.notes == [] and summary.spans[0][0] == 0
    assert summarize(f"{TEXT}\nChapter 2. The Fall of the Mill.").scores[-1] is None


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        (
            "a.tsv",
            'id\ttext\n1\t"Go home.\n2\tIt is late.\n3\tStop"\n4\t"A ""b"".\nC d."\n',
            ['"Go home.', "It is late.", 'Stop"', 'A "b".\nC d.'],
        ),
        ("a.csv", 'text\n"A b.\n\nC d."\n"Go," he said.', ["A b.\n\nC d.", '"Go," he said.']),
    ],
)
def test_speech_in_one_row_does_not_change_the_others(command, saved, name, content, texts):
    lines, _ = command(saved(name, content))
    assert [line["text"] for line in lines] == texts


def test_skipped_records_and_titles_get_a_notice(command, saved):
    _, err = command(*(saved(name, SAVED[name]) for name in ("body.jsonl", "title.csv")))
    assert "no words: 2, first on line 1" in err and "took line 2 for the header" in err


def test_lines_that_are_not_wraps_stay_apart():
    lines = ["Shopping", "- two red apples", "- a loaf", "Call the U.S. office", "It shuts at six."]
    assert summarize("\n".join(lines)).sentences == lines
    text = "Both the pre-\nand the post-\nflood years were lean."
    assert summarize(text).sentences == ["Both the pre- and the post-flood years were lean."]


PIECES = ["He", "said", "Mr.", "end.", "“No!”", "-", "x-", "é", "1.", "* *", "\u200b", "\x00", "😀"]
GAPS = [" ", " ", "\n", "\n\n", "\u00a0", "\t", "\u2028", "\x0c", ""]


@given(
    st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(GAPS)), min_size=1, max_size=40),
    st.sampled_from(["news", "fiction"]),
)
def test_the_spans_cover_every_character_once(pieces, genre):
    text = "".join(piece + gap for piece, gap in pieces)
    assume(any(map(str.isalpha, text)))
    summary = summarize(text, genre=genre)
    slices = ["".join(text[start:end].split()) for start, end in summary.spans]
    assert slices == ["".join(sentence.split()) for sentence in summary.sentences]
    assert "".join(slices) == "".join(text.split()) and summary.selected


@pytest.mark.parametrize(
    "method", ["coverage", "lead3", "random", "paragraph_first", "textrank_tfidf", "pacsum_tfidf"]
)
def test_lengths_are_kept(method, tmp_path):
    for text in (TEXT, STORY, "The same words again. " * 5):
        for count in (1, 4, 999):
            summary = summarize(text, sentences=count, method=method, output=tmp_path)
            assert summary.selected == sorted(set(summary.selected))
            assert len(summary.selected) == min(count, len(summary.sentences))
            assert ("requested" in "".join(summary.notes)) == (count == 999)
        for words in (1, 30, 61):
            summary = summarize(text, words=words, method=method, output=tmp_path)
            assert len(str(summary).split()) <= words and (summary.selected or words == 1)
            assert ("is empty" in "".join(summary.notes)) == (not summary.selected)


@pytest.mark.parametrize(
    ("genre", "sizes", "expected"),
    [
        ("news", [20] * 40, Length(sentences=3)),
        ("news", [20] * 200, Length(words=400)),
        ("fiction", [10] * 30, Length(words=80)),
        ("fiction", [10] * 900, Length(words=500)),
        ("fiction", [10] * 10_000, Length(words=1000)),
        ("fiction", [200], Length(sentences=1)),
    ],
)
def test_usual_lengths(genre, sizes, expected):
    assert usual_length(genre, sizes) == expected


@given(st.lists(st.tuples(st.text("ab ", min_size=1), st.integers(0, 3)), min_size=1, max_size=9))
def test_blocking_is_the_tables_until_too_few_are_left(pairs):
    sentences, scores = [s for s, _ in pairs], np.array([x for _, x in pairs], float)
    selector = Selector([Document("", tuple(sentences))], [len(pairs)], blocking=True)
    tables = set(selector.select(scores[None]).picks[0].tolist()) - {-1}
    picks = best(Passage(sentences, [0], "news", True), scores, Length(3), sentences)
    assert tables <= set(picks) and len(picks) == min(3, len(pairs))


@given(st.lists(st.integers(2, 10), min_size=1, max_size=60), st.integers(1, 8))
def test_windows_fit_and_leave_nothing_out(sizes, most):
    windows = overlapping_windows(sizes, Limits(8, most, 30))
    assert {i for window in windows for i in window} == set(range(len(sizes)))
    assert all(len(w) <= most and sum(sizes[w.start : w.stop]) <= 30 for w in windows)


def test_windows_overlap_by_half():
    assert overlapping_windows([5] * 50, Limits()) == [range(30), range(15, 45), range(30, 50)]


def test_the_genre_is_guessed_unless_given(command, saved):
    articles = [each.text for each in bundled_sample().articles("train")]
    assert {summarize(text, method="lead3").genre for text in articles} == {"news"}
    assert {summarize(text).genre for text in articles} <= {"news", "report"}
    [guessed], err = command(saved("a.txt", STORY))
    [given], quiet = command(saved("a.txt", STORY), "genre=news")
    assert (guessed["genre"], given["genre"], quiet) == ("fiction", "news", "")
    assert "genre: fiction" in err and len(given["selected"]) == 3


def test_a_storys_credits_are_not_candidates():
    summary = summarize(f"The Spare Lamp\n\nBy Ann Author\n\nCHAPTER I.\n\n{STORY}\n\nTHE END")
    others = [s for s, x in zip(summary.sentences, summary.scores, strict=True) if x is None]
    assert others == ["The Spare Lamp", "By Ann Author", "CHAPTER I.", "THE END"]
    assert str(summary) == str(summarize(STORY)) and "not candidates: 4" in summary.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        "Die Brücke wurde am Montag eröffnet. Sie war in zwei Jahren gebaut worden und ist lang.",
        "Le pont a été ouvert lundi. Il relie les deux rives de la ville, on le dit très solide.",
        "De brug is maandag geopend. Het was een feest in de stad, en we hebben lang gewacht.",
        "Het is een mooie dag en we gaan naar zee of naar huis, of we hadden geen zin.",
        "To jest nowy most i to on będzie drogi, by to miasto mogło rosnąć szybko.",
        "Le conseil a voté. Il ouvrira bientôt.",
        "Мост открыли в понедельник.",
        "桥于周一开通。",
    ],
)
def test_another_language_gets_a_warning(text):
    assert "not look like English" in summarize(text).notes[0]
    assert summarize(TEXT).notes == []


def test_a_folder_is_read_in_order_and_nothing_is_passed_over_in_silence(command, saved):
    saved("in/.hidden.txt", "")
    saved("in/photo.png", b"\x89PNG")
    saved("in/b.csv", table(["id", "Notes"], ["x", TEXT], ["y", " "], ["z", GUTENBERG]))
    saved("in/c/d.html", HTML)
    lines, err = command(saved("in/a.md", MARKDOWN).parent, "column=notes")
    names = [line["source"].rpartition("/")[2] for line in lines]
    assert names == ["a.md", "b.csv, line 2", "b.csv, line 9", "d.html"]
    assert [line.get("id") for line in lines] == [None, "x", "z", None]
    assert "photo.png" in err and "no words: 1, first on line 8" in err and "news for 4" in err
    assert re.search(r"a.md: Left out \d+ characters, .* applies to 1 more of the 4 texts", err)


@pytest.mark.parametrize(
    ("name", "content", "words", "message"),
    [
        ("a.txt", " \n", [], "a.txt is empty"),
        ("a.txt", "... 12 !", [], "has no words"),
        ("a.txt", bytes(range(256)) * 9, [], "binary data"),
        ("a.pdf", b"%PDF-1.7\nText.", [], "damaged or truncated PDF"),
        ("a.docx", b"PK\x03\x04word", [], "Word"),
        ("a.html", "<nav>Home</nav>", [], "no words outside its markup"),
        ("a.csv", "id,prose\n1,A b.", [], "column=NAME"),
        ("a.csv", "id,text\n1,A b.\n2,A, b.", [], "line 3 has 3 fields"),
        ("a.csv", 'id,text\n1,"A b.\n2,C d.', [], "line 2 is not valid CSV"),
        ("a.csv", "id,text\n,\n", [], "has no text"),
        ("a.txt", "A b.", ["sentences=1", "words=9"], "only one"),
        ("a.txt", "A b.", ["method=coverag"], "Did you mean coverage?"),
    ],
)
def test_refusals(workspace, saved, name, content, words, message):
    assert message in workspace.refusal("summarize", saved(name, content), *words, bare=True)


def test_size_limits(saved):
    with pytest.raises(UserError, match="limit of 4,000,000"):
        summarize("a" * (MOST_CHARACTERS + 1))
    for data in (b"a" * 1_000_001, gzip.compress(b"a" * 1_000_001)):
        with pytest.raises(UserError, match="limit of 1 MB"):
            read_text(str(saved("a", data)), 1_000_000)
    assert len(read_text(str(saved("a", b"a" * 1_000_000)), 1_000_000)) == 1_000_000


@pytest.mark.parametrize(
    "arguments",
    [
        {"text": b"A b."},
        {"text": []},
        {"words": 0},
        {"sentences": 1.5},
        {"genre": "poem"},
        {"x": 1},
    ],
)
def test_the_function_refuses_bad_arguments(arguments):
    with pytest.raises(UserError):
        summarize(**{"text": "A b."} | arguments)


def test_the_functions_example():
    assert doctest.testmod(experiments.summarize) == (0, 3)


def test_the_page_stands_alone_and_text_stays_text(workspace, command, saved):
    path = saved("<i>.txt", f'{TEXT}\nIt said <img src="a.png"> &amp; </script> to the café.')
    [line], _ = command(path)
    html = workspace.ok("summarize", path, "format=html", bare=True).out
    page = parse_html(html)
    assert [each.text for each in page.select(".s")] == line["sentences"]
    assert [each.text for each in page.select("mark")] == picked(line)
    assert [page.select_one(a["href"]).text for a in page.select("a")] == picked(line)
    shades = [float(each["style"].partition(":")[2]) for each in page.select(".s")]
    assert np.argmax(shades) == np.argmax(line["scores"]) and min(shades) == 0
    assert html.isascii() and not page.select("[src], link, i") and "url(" not in html


def test_the_default_loads_nothing_slow():
    modules = loaded_by(
        "from experiments.summarize import summarize\n"
        "assert 'numpy' not in sys.modules\n"
        "import experiments.summarizing.command\n"
        "summarize('The ferry stops. A bridge opens.')"
    )
    assert not modules & {*NETWORKS, "sklearn", "scipy", "pyarrow", "bs4", "optuna", "HanTa"}


def test_a_file_that_is_one_json_object_is_named_without_a_line(workspace, tmp_path):
    (path := tmp_path / "one.json").write_text('{\n"TEXT": "Not this.",\n"Text": "It rained."\n}')
    printed = json.loads(workspace.ok("summarize", path, "format=json", bare=True).out)
    assert (printed["source"], printed["text"]) == (str(path), "It rained.")
