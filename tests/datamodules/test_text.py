import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
import sentencex
from hypothesis import given, settings
from hypothesis import strategies as st

from datamodules.text.processor import TextRecipe, text_processor
from stas_core import UserError

PLAIN = text_processor(TextRecipe("builtin", ptb=False))
PTB = text_processor(TextRecipe("builtin", ptb=True))

PIECES = [*".!?,\"'()“”…\n\t\u00a0\u2028\x00\ud800", " ", " ", " . ", "a", "Go", "Mr.", "U.S.", "7"]
texts = st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.text()


@pytest.mark.parametrize(
    "marked",
    [
        "(CNN)U.S. ferries stopped on Monday.|Dr. Okafor blamed the fog.",
        "J. K. Marlow paid $3.50 at 5 p.m. on Jan. 4.|Was it fair?|No!",
        "Ms. Vale thanked Spc. Orr.|He waved to me.|Vale was OK.|Orr left.",
        '"Is it late?" she asked.|"It is."|They left.',
        '"We lost.|We will be back," he said.',
        "'It's over.|The boys' bus has gone.'|Nobody moved.",
        "“Stay here.”|She went out (it was raining.)|He stayed.",
        'A stray " quote stands here.|The next line is free.|So is "this" one.',
        "It was... well, odd.|Yahoo! is a name.",
        "He paused . . .|Then he spoke.",
        "1. Buy flour.|2. Bake it.",
        "See the full list .|Here are the winners.|Best moments .|Nobody fell.",
        "By .|Ann Vale .|PUBLISHED: .|14:11 EST, 3 May 2013 .|A dog swam home.|It was wet.",
        "he left at noon.|she stayed.",
    ],
)
def test_prose(marked):
    assert PLAIN.split([marked.replace("|", " ")]) == [marked.split("|")]


@pytest.mark.parametrize(
    "marked",
    [
        "( cnn ) mr. vale left the u.s. on jan. 4 .|why ?|it rained !",
        "he is no. 1 , says spc. orr .|she is not .",
        "she said : ' we won . '|the crowd left .",
        "the crowd left .|' we won , ' she said .",
        "' we won .|it was close . '|' well played . '",
        "the players ' bus left .|' we won , ' she said .",
        'he said , " we won . "|the crowd left .',
        '" we won , " he said .|" it was close . "',
        "`` we won . ''|`` good , '' he said -lrb- twice . -rrb-|it ended ... at last .",
        "He met Xyz. Orr , a cook .|They ate , and left .",
    ],
)
def test_tokenised_text(marked):
    assert PLAIN.split([marked.replace("|", " ")]) == [marked.split("|")]


def test_each_text_is_judged_on_its_own():
    tokenised, prose = "we saw xyz. orr , a cook . he ran .", "We saw Xyz. Orr, a cook, ran."
    assert PLAIN.split([tokenised, prose]) == [
        ["we saw xyz. orr , a cook .", "he ran ."],
        ["We saw Xyz.", "Orr, a cook, ran."],
    ]


def test_newlines_end_sentences_and_blank_texts_have_none():
    assert PLAIN.split(["A  title\r\n\n to\tMr.\nVale", "", " \n\u00a0"]) == [
        ["A title", "to Mr.", "Vale"],
        [],
        [],
    ]


def test_words_keeps_one_output_for_each_input():
    sentences = [" It's  late.\nGo.", "", "No"]
    assert PLAIN.words(sentences) == ["It's late. Go.", "", "No"]
    assert PTB.words(sentences) == ["It 's late . Go .", "", "No"]


@settings(max_examples=300)
@given(texts)
def test_splitting_changes_nothing_but_spaces(text):
    [sentences] = PLAIN.split([text])
    assert " ".join(sentences) == " ".join(text.split())
    assert all(sentences)


@given(texts)
def test_ptb_moves_no_boundary(text):
    [sentences] = PTB.split([text])
    assert sentences == PTB.words(PLAIN.split([text])[0])
    assert all(sentences)


@pytest.mark.parametrize("unit", ["word ", "a", ".", "“a ", "a's", "www."])
def test_a_megabyte_without_a_boundary_is_one_sentence(unit):
    [sentences] = PLAIN.split([unit * (1_000_000 // len(unit))])
    assert len(sentences) == 1


def test_sentencex_never_sees_a_long_text(monkeypatch):
    """Its time is quadratic in the number of quotes."""
    lengths, segment = [], sentencex.segment

    def measured(language, text):
        lengths.append(len(text))
        return segment(language, text)

    monkeypatch.setattr(sentencex, "segment", measured)
    [sentences] = PLAIN.split([("“Go on " * 100 + "now. ") * 50])
    assert len(sentences) == 50
    assert max(lengths) < 100


def test_identity_tells_recipes_and_libraries_apart(monkeypatch):
    recipes = [TextRecipe(name, ptb) for name in ("builtin", "stanza") for ptb in (False, True)]
    before = [recipe.identity() for recipe in recipes]
    assert len({json.dumps(identity) for identity in before}) == 4
    assert before[0]["sentencex"] == version("sentencex")
    assert before[2]["stanza"] == version("stanza")

    monkeypatch.setenv("STANZA_RESOURCES_DIR", "other-models")
    assert recipes[0].identity() == before[0]
    assert recipes[2].identity() != before[2]


def test_an_unknown_splitter_is_refused():
    with pytest.raises(UserError, match="text=builtin or text=stanza"):
        TextRecipe("spacy", ptb=False)


def test_only_stanza_splitting_imports_heavy_libraries():
    script = """
import sys
from datamodules.text.processor import TextRecipe, text_processor
TextRecipe("stanza", True).identity()
text_processor(TextRecipe("stanza", True)).words(["It's here."])
text_processor(TextRecipe("builtin", True)).split(["It's here. Go."])
print(sorted({"torch", "stanza", "nltk"} & set(sys.modules)))
"""
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True) == "[]\n"
