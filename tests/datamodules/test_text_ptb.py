import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from nltk.tokenize import TreebankWordTokenizer

from datamodules.text.processor import TextRecipe, text_processor

EXAMPLES = [
    ("I don't know, and they can't.", "I do n't know , and they ca n't ."),
    ("She won't; he'd've gone.", "She wo n't ; he 'd 've gone ."),
    ("I'M sure we'll say they're John's.", "I 'M sure we 'll say they 're John 's ."),
    ("The parents' car isn't O'Neill's", "The parents ' car is n't O'Neill 's"),
    ("You cannot, but I'm gonna.", "You can not , but I 'm gon na ."),
    ("'Tis rock 'n' roll of the '90s.", "'T is rock 'n' roll of the '90s ."),
    ('"Go," she said, "now."', "`` Go , '' she said , `` now . ''"),
    ("'Go,' she said.", "` Go , ' she said ."),
    ("\"He said 'no.'\"", "`` He said ` no . ' ''"),
    ("\"'Go,' he said.\"", "`` ` Go , ' he said . ''"),
    ("''Go,'' she said.", "`` Go , '' she said ."),
    ('(CNN)"It ended."', "-LRB- CNN -RRB- `` It ended . ''"),
    ('a " free " quote , " he said', "a `` free '' quote , '' he said"),
    ('he said , " we won . "', "he said , `` we won . ''"),
    ("“It’s ‘odd’ — isn’t it…”", "`` It 's ` odd ' -- is n't it ... ''"),
    ("Wait--no... really?!", "Wait -- no ... really ?!"),
    ("a (b) [c] {d}", "a -LRB- b -RRB- -LSB- c -RSB- -LCB- d -RCB-"),
    ("(It rained.)", "-LRB- It rained . -RRB-"),
    ("At 14:11, 3,000 paid $3.5 or £2, up 7%.", "At 14:11 , 3,000 paid $ 3.5 or £ 2 , up 7 % ."),
    ("It was -3.5 in 1999.", "It was -3.5 in 1999 ."),
    ("A 35-year-old and/or a U.S.-led team.", "A 35-year-old and/or a U.S.-led team ."),
    ("Mr. J. Vale of Acme Inc. met Sgt. Orr.", "Mr. J. Vale of Acme Inc. met Sgt. Orr ."),
    ("He left the U.S.", "He left the U.S. ."),
    ("The U.S.'s AT&T paid US$5.", "The U.S. 's AT&T paid US$ 5 ."),
    ("Ask @ann or ann@example.org.", "Ask @ann or ann@example.org ."),
    ("See https://example.org/a?b=1, please.", "See https://example.org/a?b=1 , please ."),
    ("Zoë met Jose\u0301's aunt .", "Zoë met Jose\u0301 's aunt ."),
]
PIECES = [
    *"\"'`.,!?-()[$#@&*/:‘’“”—…+_İ\u0301\u00ad   asBtn1",
    *["US", "90", "n't", "'s", "cannot", "U.S.", "Mr", "www.", "http://", "-LRB-", "is"],
]
sentences = st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text()


def tokenise(sentence):
    return text_processor(TextRecipe("builtin", ptb=True)).words([sentence])[0]


@pytest.mark.parametrize(("raw", "tokenised"), EXAMPLES)
def test_worked_examples(raw, tokenised):
    assert tokenise(raw) == tokenised
    assert tokenise(tokenised) == tokenised


def test_lower_cased_tokenised_text_is_unchanged():
    sentence = "-lrb- cnn -rrb- sen. orr -lrb- d - mass. -rrb- is n't no. 1 , ' he said . ''"
    assert tokenise(sentence) == sentence


@settings(max_examples=500)
@given(sentences)
@example("e\u0301’is")
def test_tokenising_twice_changes_nothing(sentence):
    once = tokenise(sentence)
    assert tokenise(once) == once


@settings(max_examples=200)
@given(sentences)
def test_letters_digits_and_case_survive(sentence):
    def letters(text):
        return re.sub(r"[LR][RSC]B|\W", "", text)

    assert letters(tokenise(sentence)) == letters(sentence)


@given(
    st.lists(
        st.tuples(
            st.sampled_from(["{}", "{},", "{};", '"{}"', "({})", "[{}],", "{} --", "{}?"]),
            st.sampled_from(["Ann", "can't", "we've", "Ann's", "3,000", "$3.50", "well-off", "7%"]),
        ),
        min_size=1,
        max_size=8,
    )
)
def test_plain_prose_matches_the_treebank_script_as_nltk_ports_it(parts):
    sentence = " ".join(frame.format(word) for frame, word in parts) + " today."
    expected = TreebankWordTokenizer().tokenize(sentence, convert_parentheses=True)
    assert tokenise(sentence).split() == expected
