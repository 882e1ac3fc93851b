import pytest

from summarizers.coverage.faults import KINDS, Faults
from summarizers.coverage.shipped import choose

PLAIN = "The council met on Monday to discuss the bridge."


def kinds(*sentences):
    found = Faults.of([sentences]).found
    return [{kind for kind, has in zip(KINDS, row, strict=True) if has} for row in found]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ('"We will not pay for it again," said Ruiz.', {"dialogue"}),
        ("“Never!”", {"dialogue", "fragment"}),
        ("Ana Ruiz (left) opens the bridge with the mayor.", {"caption"}),
        ("The bridge, pictured in May, has been shut for a year.", {"caption"}),
        ("Ana Ruiz contributed to this report from Madrid.", {"byline"}),
        ("A heading of several words and no full stop", {"fragment"}),
        ("and so the rest of a sentence that was cut.", {"fragment"}),
        ("[Lines written for the gates of a market in Paris.]", {"byline"}),
        ("Ugh, ugh, ugh, ugh, ugh, ugh, ugh, said Ruiz.", {"fragment"}),
        ("But she would not pay for it again.", {"orphan"}),
        ("This week the council will vote on the bridge.", set()),
        ("Heather left the council, right after the vote.", set()),
        ('Ruiz called the builders\' plan "a disgrace" on Monday.', set()),
    ],
)
def test_each_kind(sentence, expected):
    assert kinds(PLAIN, sentence, PLAIN) == [set(), expected, set()]


@pytest.mark.parametrize(
    "text",
    [
        'Ruiz said: "We have paid for it twice.|We will not pay a third time.|'
        "Nobody in town would stand for that.\"|The council's vote is on Monday.",
        "ruiz said : ' we have paid for it twice .|we will not pay a third time .|"
        "nobody in town would stand for that . '|the council 's vote is on monday .",
    ],
)
def test_speech_runs_across_sentences(text):
    assert kinds(*text.split("|")) == [{"dialogue"}] * 3 + [set()]


def test_a_pronoun_is_no_orphan_after_its_neighbour_or_at_the_start():
    pronoun = "She would not pay for it again."
    faults = Faults.of([[PLAIN, PLAIN, pronoun], [pronoun]])
    assert [faults.among(picks).sum() for picks in ([0, 2], [1, 2], [3])] == [1, 0, 0]


def test_a_cry_of_one_common_word_is_not_picked():
    story = [PLAIN, "He! he! he!--he! he! he!--he! he!", "Ruiz said that he would mend the bridge."]
    assert choose(story, "fiction", count=2)[0] == [0, 2]
    assert 1 not in choose(story, "fiction", words=17)[0]
