"""Texts and files as people really have them, through `summarize` and `score`."""

import io
import json
import shlex
import subprocess
import sys
import tracemalloc
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.backends.backend_pdf import PdfPages

from datamodules.text.hyphens import Hyphens
from experiments import score, summarize
from experiments.command import exit_status
from experiments.config.request import Request
from experiments.config.settings import Settings
from experiments.summarize import summarize_many
from stas_core import UserError
from summarizers.graphs import in_place, pacsum, textrank, tfidf_similarity

NEWS = [
    "The ferry to the islands will stop for the winter, its owners said on Monday.",
    "It is old.",
    "A new one has been ordered from a yard in the north.",
    "Islanders will have to fly until it comes.",
]


@pytest.fixture
def command(tmp_path, capsys, monkeypatch):
    """Runs on these files. It gives the status, the first line of JSON and the notices."""
    monkeypatch.chdir(tmp_path)

    def run(module, files, *settings):
        for name, content in files.items():
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        status = exit_status(lambda: module._main([*files, "format=json", *settings]))
        out, err = capsys.readouterr()
        return status, json.loads(out.partition("\n")[0] or "null"), err

    return run


@pytest.mark.parametrize("genre", ["news", "fiction"])
def test_the_shared_cases(shared_data, command, genre):
    folder = shared_data.parent / "cases"
    for case in json.loads((folder / "cases.json").read_bytes()):
        module, files = (
            globals()[case["command"]],
            {case["file"]: (folder / case["file"]).read_bytes()},
        )
        _, result, err = command(
            module, files, *case["args"], *[f"genre={genre}"] * (module is summarize)
        )
        for key, value in case["expect"].items():
            if key == "never_selected":
                assert not [each for each in value if each in result["summary"]], case["name"]
            elif key == "stderr_has":
                assert value in err
            else:
                assert (len(result["selected"]) if key == "count" else result[key]) == value


@pytest.mark.parametrize(
    ("word", "is_soft"),
    [
        *[(each, True) for each in ("govern-ment", "with-out", "motor-ways", "RECOV-ERED")],
        *[(each, True) for each in ("photolumi-nescence", "re-turned", "car-pet", "a-bout")],
        *[(each, True) for each in ("col-or", "pota-to", "data-set", "mis-classified")],
        *[(each, False) for each in ("well-known", "long-term", "anti-American", "of-the")],
        *[(each, False) for each in ("twenty-five", "35-year", "self-driving", "pre-and")],
    ],
)
def test_a_hyphen_at_the_end_of_a_line(word, is_soft):
    head, tail = word.split("-")
    assert Hyphens("").is_soft(f"It is {head}-", f"{tail} now.") == is_soft


def test_the_texts_own_spelling_decides_a_hyphen_and_the_spans_still_hold():
    text = "We met to-\nday, as to-day was free. The long-\nterm plan for longterm care ar-\nrived."
    found = summarize.summarize(text, genre="news")
    assert found.sentences == [
        "We met to-day, as to-day was free.",
        "The longterm plan for longterm care arrived.",
    ]
    assert [text[slice(*span)][-7:] for span in found.spans] == ["s free.", "\nrived."]


@pytest.mark.parametrize(
    "byline",
    [
        "By . Ann Vale . and Tom Orr . PUBLISHED: . 14:11 EST, 2 May 2013 . | . "
        "UPDATED: . 15:02 EST, 2 May 2013 . ",
        "By . Ann Vale . Last updated at 9:15 AM on 3rd June 2011 . ",
        "By . Ann Vale for MailOnline . ",
        "By . Ann Vale . and Tom Orr . follow @@ annv . 09:14 EST, March 3, 2013 . ",
        "By Ann Vale . ",
        "By Ann Vale PUBLISHED: 09:14 EST, 3 March 2013 | UPDATED: 11:40 EST, 3 March 2013 . ",
        "By . Ann Vale . and . Tom Orr . ",
        "Published: 14:11 EST, 2 May 2013 | Updated: 15:02 EST, 2 May 2013\n\n",
    ],
)
@pytest.mark.parametrize("body", [NEWS, NEWS[1:]])
def test_a_byline_is_no_candidate(byline, body):
    found = summarize.summarize(byline + " ".join(body), method="lead3", genre="news")
    assert str(found).split("\n") == body[:3]


@pytest.mark.parametrize("method", ["coverage", "lead3", "textrank_tfidf"])
def test_no_sentence_is_said_twice_unless_the_count_demands_it(method):
    text = " ".join([NEWS[0], NEWS[0].replace(",", ""), NEWS[2]] * 2)
    assert str(summarize.summarize(text, method=method, genre="news")).split("\n") == NEWS[:3:2]
    assert len(summarize.summarize(text, method=method, sentences=4).selected) == 4


@pytest.mark.parametrize("genre", ["news", "fiction"])
def test_a_transcript_is_cut_before_its_clauses(genre):
    clauses = [
        f"and then we took boat number {n} down past the old mill by the weir" for n in range(20)
    ]
    found = summarize.summarize(" ".join(clauses), genre=genre)
    assert all(each.startswith("and then we") for each in found.sentences)
    assert 0 < len(str(found).split()) <= 96 and "too few full stops" in found.notes[0]


def test_a_list_of_texts_is_not_taken_for_sentences_in_silence():
    texts = [" ".join(NEWS), " ".join(NEWS[::-1])]
    with pytest.warns(UserWarning, match="summarize_many"):
        assert "whole texts" in summarize.summarize(texts, sentences=1).notes[-1]
    assert summarize.summarize(NEWS, sentences=1, genre="news").notes == []
    assert summarize_many(iter(texts), sentences=1) == [
        summarize.summarize(each, sentences=1) for each in texts
    ]
    for bad, cause in (
        (texts[0], "list of texts"),
        ([texts[0], 3], r"texts\[1\] is a int"),
        ([texts[0], " "], r"texts\[1\] has no words"),
    ):
        with pytest.raises(UserError, match=cause):
            summarize_many(bad)


def pdf(pages):
    file = io.BytesIO()
    with plt.rc_context({"pdf.use14corefonts": True}), PdfPages(file) as document:
        for lines in pages:
            figure = plt.Figure()
            for number, line in enumerate(lines):
                figure.text(0.1, 0.9 - 0.04 * number, line)
            document.savefig(figure)
    return file.getvalue()


def test_a_pdf_loses_its_running_heads_and_says_what_it_could_not_read(command):
    first = [
        "Harbour Report, part 1",
        "The ferry to the islands will stop for the win-",
        "ter, its owners said on Monday. It is old. A new",
        "1",
    ]
    second = [
        "Harbour Report, part 2",
        "one has been ordered from a yard in the north.",
        NEWS[3],
        "Page 2 of 3",
    ]
    status, result, err = command(summarize, {"report": pdf([first, second, []])}, "sentences=1")
    assert (status, result["sentences"]) == (0, NEWS)
    assert result["summary"] == NEWS[result["selected"][0]]
    assert "running heads: 4 lines" in err and "first page 3" in err


def test_a_pdf_keeps_numbers_and_lines_that_only_look_like_furniture(command):
    pages = [
        ["Otters came back to the river in", "2019"],
        ["and have stayed there.", "We saw 40"],
        ["of them, and we saw 45", "more in May."],
    ]
    assert "in 2019 and have stayed there. We saw 40 of" in " ".join(
        command(summarize, {"a.pdf": pdf(pages)})[1]["sentences"]
    )


def test_a_long_sentence_of_punctuated_prose_stays_whole():
    clause = f"The tenant shall not {'assign or let or share or ' * 11}part with the flat."
    assert summarize.summarize(" ".join([clause, *NEWS]), genre="news").sentences[0] == clause


def test_clauses_on_lines_of_their_own_and_a_word_over_a_page_break():
    text = "1.1. Tenants pay rent;\n1.2. Landlords fix the roof of the apart-\n\nment."
    assert summarize.summarize(text, genre="news").sentences == [
        "1.1. Tenants pay rent;",
        "1.2. Landlords fix the roof of the apartment.",
    ]


LOCKED = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%s> /U <%s> >> /Root" % (
    b"ab" * 32,
    b"cd" * 32,
)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda _: pdf([[]]), "such as a scan"),
        (lambda data: data.replace(b"/Root", LOCKED), "encrypted"),
        (lambda data: data[:60], "damaged"),
    ],
)
def test_a_pdf_that_cannot_be_read(command, change, cause):
    status, _, err = command(summarize, {"a.pdf": change(pdf([NEWS]))})
    assert status == 2 and "a.pdf" in err and cause in err


@pytest.mark.parametrize(
    ("declared", "saved", "name"),
    [
        ("iso-8859-2", "iso-8859-2", "Łódź"),
        ("shift_jis", "shift_jis", "東京"),
        ("iso-8859-1", "cp1252", "Zoë’s €5"),
        ("iso-8859-1", "utf-8", "Łódź"),
        ("iso-2022-jp", "iso-2022-jp", "東京"),
    ],
)
@pytest.mark.parametrize("file", ["page.html", "page"])
def test_a_page_is_read_in_its_charset(command, declared, saved, name, file):
    page = f'<html><meta charset="{declared}"><p>The ferry is called {name} now.</p>'
    _, result, err = command(summarize, {file: page.encode(saved)})
    assert result["sentences"] == [f"The ferry is called {name} now."] and "1252" not in err


@pytest.mark.parametrize("mark", ["- ", "> "])
def test_deep_markdown_is_read_whole_or_refused(command, mark):
    def nested(depth):
        lines = (
            f"{'  ' * n + mark if mark == '- ' else mark * (n + 1)}Item {n} is here."
            for n in range(depth)
        )
        return {"deep.md": "\n".join(lines) + "\n\nThe end is here."}

    assert command(summarize, nested(40))[1]["sentences"][-2:] == [
        "Item 39 is here.",
        "The end is here.",
    ]
    status, _, err = command(summarize, nested(250))
    assert status == 2 and "deep.md, line" in err and "too deep" in err


@pytest.mark.parametrize("opening", ["<!--", "<script>", "<title>", "<style media=all>"])
def test_text_behind_an_unclosed_tag_does_not_vanish_in_silence(opening):
    found = summarize.summarize(f"<p>{NEWS[0]}<!-- a --></p>{opening}<p>{NEWS[2]}</p>")
    assert any("never closed" in note for note in found.notes)


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_stream_that_is_not_utf8(encoding, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", encoding)
    run = [sys.executable, "-m", "experiments.summarize", "-"]
    out = subprocess.check_output(
        run, input="Zoë set γ to one.".encode(), cwd=Path(__file__).parents[2]
    )
    assert out.strip() == "Zoë set γ to one.".encode(encoding, "backslashreplace")


@pytest.mark.parametrize("cell", ["a " * 300, '"' + "a b\n" * 150 + '"'])
def test_a_cell_past_the_limit(command, monkeypatch, cell):
    monkeypatch.setattr("datamodules.records.csv._LONGEST_FIELD", 500)
    status, _, err = command(score, {"a.csv": f"candidate,references\na,b\n{cell},b\n"})
    assert status == 2 and "a.csv, line 3 starts a row of over 500 characters" in err


@pytest.mark.parametrize("method", [textrank, pacsum])
def test_a_long_text_is_ranked_with_one_matrix(method):
    words = np.random.default_rng(0).choice(
        [f"w{a}{b}d" for a in "aeiou" for b in "bcfghjklmn"], (1500, 9)
    )
    sentences = [" ".join(each) for each in words]
    constants = {"beta": 0.1} | ({"damping": 0.85} if method is textrank else {"lambda1": 0.6})
    expected = method(tfidf_similarity(sentences), **constants)
    tracemalloc.start()
    scores = in_place(method, tfidf_similarity(sentences), **constants)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scores == pytest.approx(expected, abs=1e-9) and peak < 1.5 * 8 * 1500**2


# Each candidate has its reference's sentences in the other order: ROUGE-L is 100 only if split.
OURS, THEIRS = ["Rain fell. We left.", "Dogs bark"], ["We left. Rain fell.", "Dogs bark"]


def lines(texts):
    return "\n".join(texts) + "\n"


@pytest.mark.parametrize(
    "files",
    [
        {"a.hypo": lines(OURS), "a.target": "\ufeff" + "\r\n".join(THEIRS) + "\r\n\r\n"},
        {
            "a.txt": lines(OURS).replace(". ", ".<n>"),
            "b.txt": "<t> We left. </t> <t> Rain fell. </t>\nDogs bark",
        },
        {"a.json": json.dumps([{"summary_text": each} for each in OURS]), "b.txt": lines(THEIRS)},
        {"a.jsonl": lines(map(json.dumps, OURS)), "b.txt": lines(THEIRS)},
        {"a.csv": lines(["summary", *OURS]), "b.txt": lines(THEIRS)},
        {"a.json": json.dumps(OURS), "b.csv": lines(["summary", *THEIRS])},
        {"a.txt": lines(OURS), "b.txt": lines(THEIRS), "c.txt": lines([THEIRS[0], ""])},
        {
            "a.json": json.dumps(
                {
                    "predictions": OURS,
                    "references": [[each] for each in THEIRS],
                    "use_stemmer": True,
                }
            )
        },
        {
            "a.jsonl": lines(
                json.dumps({"summary_text": a, "summary": b})
                for a, b in zip(OURS, THEIRS, strict=True)
            )
        },
    ],
)
def test_the_usual_layouts_give_one_score(command, files):
    status, result, _ = command(score, files)
    assert status == 0 and [each["rougeL"] for each in result["documents"]] == [100, 100]
    assert "|split:builtin" in result["signature"] and "candidate" in result["notes"][0]


def test_splitting_can_be_refused_and_the_doubt_is_saved(command):
    _, result, _ = command(score, {"a": lines(OURS), "b": lines(THEIRS)}, "split=false")
    assert result["rougeL"] == 75 and "split" not in result["signature"]
    assert "several sentences on one line" in result["notes"][0]


def test_an_empty_line_is_an_empty_candidate(command):
    _, result, _ = command(score, {"a": "\nDogs bark\n\n", "b": lines([*THEIRS, "Cats"])})
    assert [each["rouge1"] for each in result["documents"]] == [0, 100, 0]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a": lines(OURS), "b": lines(THEIRS[:1])}, "a has 2, b has 1"),
        ({"a": lines(OURS), "b": "\nDogs"}, "b, line 1: reference 1 is empty"),
        ({"a.csv": "id,candidate\n1,a\n2,b", "b.csv": "id,summary\n2,b\n1,a"}, "the same order"),
        (
            {"a.json": json.dumps({"predictions": OURS, "references": THEIRS[:1]})},
            "'references' has 1",
        ),
    ],
)
def test_files_that_do_not_line_up(command, files, cause):
    status, _, err = command(score, files)
    assert status == 2 and cause in err


@pytest.mark.parametrize(
    ("text", "is_doubted"),
    [
        ("北京 GDP 增长 5%", True),
        ("Η γέφυρα κλείνει το 2031", True),
        ("COVID-19 확산", True),
        ("Łódź café α 2031", False),
    ],
)
def test_text_that_rouge_mostly_cannot_see(command, text, is_doubted):
    _, result, _ = command(score, {"a": text, "b": "In 2031 GDP rose"})
    assert any("cannot see" in note for note in result["notes"]) == is_doubted


@pytest.mark.parametrize(
    "name",
    ["mine[1].jsonl", "mine #2.jsonl", "[new] a.jsonl", "a, b: c.jsonl", "${x}.csv", "'q.csv"],
)
def test_any_file_name_can_be_a_system(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    Path(name).touch()
    assert Request.parse(Settings, [f"systems={name}"]).settings.systems == [name]
    request = Request.parse(Settings, [f"systems=b.csv,{name}"])
    assert request.settings.systems == ["b.csv", name]
    again = shlex.split(request.command("run"))[3:]
    assert Request.parse(Settings, again).settings.systems == ["b.csv", name]


@pytest.mark.parametrize(
    "word",
    [
        *("sweep.temperatures=nan", "sweep.temperatures=1,0", "sweep.temperatures=[]"),
        *("rank.temperature=-1", "seeds=99999999999", "examples=99999999999", "jobs=100000"),
        *("trainer.launcher='srun", "model.heads=7", "scale.sizes=inf"),
    ],
)
def test_a_setting_is_refused_whichever_rows_run(word):
    with pytest.raises(UserError, match=word.partition("=")[0]):
        Request.parse(Settings, ["rows=lead3", word])
