"""The default of `summarize`, on model-written texts."""

import json

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from datamodules.fiction.layouts import bundled_stories
from datamodules.text.datelines import datelines
from experiments.summarize import summarize
from summarizers.coverage import shipped
from summarizers.coverage.selector import Texts
from summarizers.readable.context import context_of
from summarizers.readable.references import References

EVENT = "The Harrow river dam collapsed on Tuesday and flooded three villages, officials said."
REST = [
    "Engineer Odile Ferrant had warned the council about cracks in the dam last spring.",
    "Rescue boats took four hundred people from the flooded villages to a school in Marl.",
    "She said that the council ignored the cracks in the Harrow dam to save money on repairs.",
    "The weather is expected to stay dry for the rest of the week.",
    "Ferrant wants an inquiry into the dam, the flooded villages and the council.",
]
PAPER = [
    "Bridges are among the oldest structures that people have built across the world.",
    "Many kinds of material have been used for their decks, their towers and their cables.",
    "Steel became common during the century in which railways spread over every continent.",
    "Inspection is usually done by eye, which is slow and misses damage under the paint.",
    "Corrosion of cables is a leading cause of failure in old suspension bridges.",
    "Sensors have become cheaper, and several cities already mount them on their towers.",
    "We show that acoustic sensors detect corrosion of cables years before inspection by eye.",
    "The remaining sections describe the equipment and list the sources of funding.",
]


def context(sentences, is_story=False):
    return context_of(Texts([sentences]), shipped.statistics(), is_story=is_story)


@pytest.mark.parametrize(
    "dateline",
    [
        "(CNN)",
        "(CNN) -- ",
        "LONDON, England (CNN)  -- ",
        "NEW YORK, March 3 (Reuters) - ",
        "WASHINGTON (AP) — ",
        "(The Hollywood Reporter)",
        "HARROW MILLS, Ohio — ",
        "NEW YORK/LONDON, March 3 (Reuters) - ",
        "SÃO PAULO — ",
        "WINSTON-SALEM, N.C. — ",
        "DAYTON, Ohio--(BUSINESS WIRE)--",
    ],
)
def test_a_dateline_is_left_out_of_raw_and_of_ready_split_text(dateline):
    sentences = [dateline + EVENT, *REST]
    for text in (" ".join(sentences), sentences):
        summary = summarize(text, sentences=1)
        assert str(summary) == EVENT and summary.notes
        assert summary.text[slice(*summary.spans[summary.selected[0]])] == EVENT
    assert summary.selected == [0]
    assert summarize(sentences, method="lead3").sentences == sentences


@pytest.mark.parametrize(
    "sentence",
    [
        "The World Health Organization (WHO) Director spoke.",
        "Apple (AAPL) CEO Tim Cook spoke.",
        "The Associated Press (AP) reported it.",
        "(a) The tenant pays the rent.",
        "(IV) The tenant pays the rent.",
        "NASA - the space agency - spoke.",
        "NASA — America's space agency — spoke.",
        "Former Tehreek-e-Insaf (PTI) Chairman Imran Khan spoke.",
        "(Not Recommended) Open the valve.",
        "DO NOT - Open the valve.",
        "CHAPTER I — The Cask",
        "(CNN)",
    ],
)
def test_what_only_looks_like_a_dateline_stays(sentence):
    assert datelines([sentence]) == {}


@pytest.mark.parametrize(
    "lead",
    [
        "A faulty gate contributed to this week's collapse of the Harrow dam, officials said.",
        "Officials warned on Tuesday of the risk that the Harrow dam poses for three villages.",
        "Getty Images sued the council on Tuesday over its photographs of the Harrow dam.",
    ],
)
def test_a_lead_that_only_resembles_a_credit_or_a_caption_opens_the_summary(lead):
    assert summarize([lead, *REST]).selected[0] == 0


@pytest.mark.parametrize(
    "line",
    [
        "Ann Dale\nBusiness reporter, Harrow News",
        "Image caption, The Harrow river dam was built more than a century ago.",
        "By Ann Dale | Updated on March 3, 2024 at 10:15 a.m.",
        "Read the council's whole report on the dam at https://example.com/dam.",
    ],
)
def test_what_stands_above_an_article_does_not_open_its_summary(line):
    summary = summarize("\n".join([line, EVENT, *REST]))
    assert str(summary).startswith(EVENT) and summary.notes


def test_news_opens_with_the_main_event_and_not_with_an_anecdote():
    teasers = ["You never think that your own kitchen could fill with mud.", "What would you save?"]
    event = EVENT.replace("The Harrow river dam", "A dam on the Harrow river")
    summary = summarize(" ".join([*teasers, event, *REST]))
    assert (summary.genre, str(summary).splitlines()[0]) == ("news", event)


@pytest.mark.parametrize(
    "line",
    [
        "The Harrow river dam (pictured) flooded three villages and the council on Tuesday.",
        "CNN's Ann Dale contributed to this report on the Harrow dam and the flooded villages.",
        "READ: Harrow river dam collapsed and flooded villages as the council ignored cracks.",
        "Photo: The collapsed Harrow river dam and the three flooded villages on Tuesday.",
        EVENT,
    ],
)
def test_no_caption_credit_link_or_repeat_is_picked(line):
    for count in range(1, 7):
        lines = str(summarize([EVENT, line, *REST], sentences=count)).splitlines()
        assert len(lines) == count and line not in lines[1:]


@pytest.mark.parametrize(
    ("sentence", "leans"),
    [
        ("He wants a full inquiry into the collapse.", True),
        ("Second, the dam was never inspected by anyone.", True),
        ("In 2019, she asked for money to repair it.", True),
        ('"The dam was never safe at all," he said on the radio.', True),
        ("These cracks were first seen ten years ago.", True),
        ("Nobody had expected these cracks to grow so fast.", True),
        ("However, the council denies that it knew of them.", True),
        ("It is not clear whether anyone was hurt in the flood.", False),
        ("Second homes were the worst hit by the flood.", False),
        ("This week the council will meet to discuss it.", False),
        ("The mayor said that he would resign over the flood.", False),
    ],
)
def test_which_sentences_lean_on_the_one_before(sentence, leans):
    assert context([EVENT, sentence]).needs[1] == ({0, 1} if leans else {1})


def test_a_pronoun_or_a_surname_brings_its_antecedent_or_gives_way():
    assert context([EVENT, *REST]).needs[3:] == [{2, 3}, {4}, {5}]
    for count in range(1, 6):
        picks = set(summarize([EVENT, *REST], sentences=count).selected)
        assert len(picks) == count and (3 not in picks or 2 in picks)
        assert 5 not in picks or 1 in picks


def test_a_reference_dangles_until_an_earlier_pick_has_said_what_it_means():
    texts = Texts([[EVENT, *REST, "The school is expected to reopen in the summer."]])
    references = References(texts, context(texts.terms.sentences))

    def dangling(*picks):
        return np.flatnonzero(references.dangling(np.isin(range(7), picks))).tolist()

    assert dangling() == [1, 2, 3, 5, 6]
    assert dangling(0) == [3, 5, 6]  # the council, Ferrant and the school
    assert dangling(0, 1, 2) == []


def test_a_paper_is_noticed_and_gives_its_finding_wherever_that_stands():
    summary = summarize(" ".join(PAPER), sentences=1)
    assert (summary.genre, summary.selected) == ("report", [6])
    assert summarize(PAPER, sentences=1, genre="news").genre == "news"
    assert summarize([EVENT, *REST], genre="report").genre == "report"
    assert summarize(PAPER, method="coverage").genre == "news"  # as programs expect of it
    told = summarize(PAPER, method="coverage", genre="report")
    assert told.selected == summarize(PAPER, method="coverage").selected


@pytest.mark.parametrize("story", bundled_stories().stories("test"), ids=lambda story: story.id)
def test_a_story_is_narrated_introduces_its_characters_and_reaches_its_ending(story):
    summary = summarize(story.text, words=120, genre="fiction")
    read = [i for i, score in enumerate(summary.scores) if score is not None]
    texts = Texts([[summary.sentences[i] for i in read]])
    picks = [read.index(i) for i in summary.selected]
    assert texts.faults.speech[picks].mean() <= texts.faults.speech.mean()
    assert picks[-1] >= 0.8 * len(read)
    needs = context(texts.terms.sentences, is_story=True).needs
    assert all(needs[pick] <= set(picks) for pick in picks)


def test_a_character_is_introduced_by_narration():
    story = [
        '"Where has that old fool Tobin gone with the boat?"',
        "The ferryman, a grey man named Tobin, had worked the river for years.",
        "The storm broke over the valley before the evening bell.",
        "In the dark the current took Tobin over the weir.",
    ]
    found = context(story, is_story=True)
    assert (found.cast, found.needs[3]) == ([(1, [0])], {1, 3})


@given(
    st.lists(st.sampled_from([EVENT, *REST, *PAPER[:2], "?", "He did.", '"Go."']), min_size=1),
    st.sampled_from(["news", "report", "fiction"]),
    st.integers(1, 40),
    st.booleans(),
)
def test_any_text_gets_the_length_asked_for(sentences, genre, size, plot):
    assume(set(sentences) != {"?"})
    options = {"genre": genre, "options.plot": plot}
    assert len(summarize(sentences, sentences=size, **options).selected) == min(
        size, len(sentences)
    )
    words = len(str(summarize(sentences, words=size, **options)).split())
    assert words <= size and (words > 0) == any(len(s.split()) <= size for s in sentences)


def test_a_table_picks_what_summarize_does(workspace, tmp_path):
    texts = {"news": [EVENT, *REST], "paper": PAPER}
    rows = ({"id": k, "sentences": v, "summary": v[0], "split": "test"} for k, v in texts.items())
    (path := tmp_path / "mine.jsonl").write_text("\n".join(map(json.dumps, rows)))
    words = "rows=readable", "splits=test", "data.bundled=false", f"data.own={path}"
    workspace.ok("run", "beyond", "dataset=own", *words)
    picks = {line["id"]: line["selected"] for line in workspace.selections("beyond")}
    assert picks == {name: summarize(text).selected for name, text in texts.items()}
