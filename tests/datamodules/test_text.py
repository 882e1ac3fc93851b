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


CORRECTED = {
    "note marks": [
        "The mill burned in 1820.[1]|It rose.[2][13]|Few visit.[citation needed]|It is shut.",
        'He called it "a ruin."[a]|Vale agreed.[4]: 23|Orr did not.[5, 6]|It stands.',
        "Otters returned.¹|Eels followed.²,³|So did herons.†|Mink left.12,14|Voles stayed.",
        "Otters returned. [3]|Eels followed. [4][5]|So did herons.",
        "Rates fell after 1990.2,3|They rose in the UK.4|Few died.",
        "As Orr et al.[4] showed, it holds.|See Fig.3 Above for the rest.",
    ],
    "a missing space": [
        "The pier closed on Friday.|Police taped it off.|Was it safe?|Nobody knew.",
        "Output fell by 4%.|Prices rose in 2019.|Buyers went to Leeds.|NASA said nothing.",
        'She said "we lost."|Fans left early.|"We will return," he said.',
        "It was made in the U.S.|The buyer was Dr.Vale of St.Ives.",
        "They shut the road in Leeds.|Cars went by Hull.|Vans went by York.|Buses ran late.",
        "Thanks.|We will call, he said.|Smith left, he said.|Smith rang.[a]|It is so.",
        "The dam broke.[2]|A village flooded.|I saw it.",
    ],
    "a time": [
        "It began at 11:30 p.m. Saturday and ran late.|Nobody left.",
        "Polls shut at 8 p.m. ET.|Counting starts at 9 a.m. Eastern Time on the dot.",
        "It opens at 7 A.M. March 3 and shuts at 6 p.m. Jan. 4, or 9 p.m. (0200 GMT).",
        "The crash at 3 a.m. Sunday was fatal.|It shuts at 5 p.m. Mondays and Fridays.",
        "It fell at 4 a.m. Moscow time.|We woke at 6 a.m.|Friday's game is off.",
    ],
    "an abbreviation": [
        "By Eqs. (3) and Thm. 2, it holds in Sect. IV and Tab. S1.|It costs ca. $40.",
        "It was apt.|Lee agreed.|See para. 12.|It weighs approx. nine tons, incl. tax.",
        "Vale Bros. & Co. wrote to the Univ. of Leeds and the Hist. museum.|They waited.",
        "The intl. committee met an assoc. professor.|It was wet.|iPhones were banned.",
        "1. Call Tom.|2. Bake it.|We went to Paris.|200 people came.",
    ],
    "an ellipsis": [
        "It was . . . well, odd.|He wrote “it is late. . . . and cold” in May.",
        'She said "no [. . .] never" twice.|"I only . . ." he began.',
        ". . . And so it ended.",
        "The statute . . . [is] void, and it cost . . . 40 dollars.",
    ],
    "a clause number": [
        "3.2.1. Dogs stay outside.|3.2.2. Cats may enter.",
        "IV. Dogs stay outside.|xii. Cats may enter.|B.2. Owls may not.|104. Eels may.",
        "§ 7. Dogs stay outside.|Article 5. Cats may enter.",
    ],
}
WHOLE = [
    "It wraps an image.Point for you, and any image.Point will do.",
    "Use the io.Reader type, and knit report.Rmd again.",
    "We call Console.WriteLine(x) or java.util.List from ASP.NET and Node.js daily.",
    "Write to ann.Vale@example.org, or see www.Example.com/a.Page for more.",
    "The U.S.Army paid J.Vale for a Ph.D in L.A last year.",
]


@pytest.mark.parametrize(
    ("kind", "marked"), [(kind, each) for kind, own in CORRECTED.items() for each in own]
)
def test_what_sentencex_gets_wrong(kind, marked):
    text = marked.replace("|", "" if kind == "a missing space" else " ")
    assert PLAIN.split([text]) == [marked.split("|")]


@pytest.mark.parametrize("sentence", WHOLE)
def test_a_name_with_a_stop_in_it_stays_whole(sentence):
    assert PLAIN.split([sentence]) == [[sentence]]


def test_stanza_and_the_fiction_corpora_keep_their_cached_sentences():
    assert TextRecipe("stanza", True).identity()["rules"] == 1
    first = TextRecipe("builtin", False, is_corrected=False)
    assert first.identity() != PLAIN.recipe.identity() and first.identity()["rules"] == 1
    assert text_processor(first).split(["It was . . . odd."]) == [["It was . . .", "odd."]]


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
    assert "".join("".join(sentences).split()) == "".join(text.split())
    assert all(each and each in " ".join(text.split()) for each in sentences)


@given(texts)
def test_ptb_moves_no_boundary(text):
    [sentences] = PTB.split([text])
    assert sentences == PTB.words(PLAIN.split([text])[0])
    assert all(sentences)


@pytest.mark.parametrize("unit", ["word ", "a", ".", "“a ", "a's", "www.", "a.[1", "A.B"])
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
