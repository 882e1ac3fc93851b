import itertools
import math

import pytest
import torch

from lightning_modules.nn.beam import Search, beam_search

START, STOP, TOKENS, DOCUMENTS = 0, 1, 5, 3
CPU = torch.device("cpu")


class Toy:
    """Its distribution depends on the document and the whole text so far, which is its state."""

    def __init__(self, seed, stopping=0.0, documents=range(DOCUMENTS)):
        self.seed, self.stopping, self.texts = seed, stopping, [(d,) for d in documents]

    def log_p(self, text):
        generator = torch.Generator().manual_seed(hash((self.seed, *text)) % 2**31)
        logits = 2 * torch.randn(TOKENS, generator=generator)
        logits[STOP] += self.stopping
        return logits.log_softmax(0)

    def step(self, tokens):
        self.texts = [(*a, b) for a, b in zip(self.texts, tokens.flatten().tolist(), strict=True)]
        return torch.stack(list(map(self.log_p, self.texts))).view(*tokens.shape, -1)

    def reorder(self, rows, documents):
        self.texts = [self.texts[row] for row in rows.tolist()]


def repeats_a_trigram(text, starts):
    """At any point of its writing, with the last word as it then stands."""
    words = []
    for token in text:
        words = (
            [*words, (token,)] if starts[token] or not words else [*words[:-1], (*words[-1], token)]
        )
        trigrams = list(zip(words, words[1:], words[2:], strict=False))
        if trigrams and trigrams[-1] in trigrams[:-1]:
            return True
    return False


def greedy(toy, document, search):
    text = []
    while len(text) < search.max_length:
        order = toy.log_p((document, START, *text)).argsort(descending=True).tolist()
        for token in order:
            is_early = token == STOP and len(text) < search.min_length
            starts = search.starts_word
            repeats = (
                token != STOP and starts is not None and repeats_a_trigram([*text, token], starts)
            )
            if token != START and not is_early and not repeats:
                break
        else:
            return text
        if token == STOP:
            break
        text.append(token)
    return text


@pytest.mark.parametrize("starts", [None, [1, 1, 1, 1, 1], [1, 1, 1, 1, 0]])
@pytest.mark.parametrize("ends", ["count", "leader"])
@pytest.mark.parametrize("seed", range(3))
def test_a_width_of_one_is_greedy(seed, ends, starts):
    starts = starts and torch.tensor(starts).bool()
    search = Search(START, STOP, 1, 3, 25, ends=ends, banned=[START], starts_word=starts)
    toy = Toy(seed, stopping=-3)
    assert beam_search(toy, DOCUMENTS, search, CPU) == [greedy(toy, d, search) for d in range(3)]


@pytest.mark.parametrize("penalty", [lambda n: 1, float, lambda n: ((5 + n) / 6) ** 0.95])
@pytest.mark.parametrize("seed", range(2))
def test_a_huge_width_is_exhaustive(seed, penalty):
    toy, search = Toy(seed), Search(START, STOP, 200, 1, 5, penalty, banned=[START])

    def score(document, text):
        steps = [*text, STOP]
        total = sum(toy.log_p((document, START, *steps[:i]))[t] for i, t in enumerate(steps))
        return total / penalty(len(steps))

    texts = [list(t) for n in range(1, 5) for t in itertools.product(range(2, TOKENS), repeat=n)]
    best = [max(texts, key=lambda text, d=d: score(d, text)) for d in range(DOCUMENTS)]
    assert beam_search(toy, DOCUMENTS, search, CPU) == best


@pytest.mark.parametrize("ends", ["count", "leader"])
def test_a_documents_text_does_not_depend_on_its_batch(ends):
    search = Search(START, STOP, 3, 1, 20, ends=ends, banned=[START])
    together = beam_search(Toy(5, documents=range(6)), 6, search, CPU)
    assert together == [beam_search(Toy(5, documents=[d]), 1, search, CPU)[0] for d in range(6)]
    assert len(set(map(len, together))) > 1


class Fixed(Toy):
    def __init__(self, chances):
        super().__init__(0, documents=[0])
        self.chances = chances

    def log_p(self, text):
        return torch.tensor(self.chances(text[2:])).log()


def test_a_repeated_trigram_of_pieces_is_allowed_unless_its_words_repeat():
    wanted = (2, 3, 3, 3, 3, 2, 4)  # one long word, in which the pieces 3 3 3 come twice

    def chances(text):
        best = (*wanted, STOP)[min(len(text), len(wanted))]
        return [0.9 if token == best else 0.025 for token in range(TOKENS)]

    def written(starts):
        search = Search(START, STOP, 1, 1, 9, starts_word=torch.tensor(starts).bool())
        return tuple(beam_search(Fixed(chances), 1, search, CPU)[0])

    assert written([1, 1, 1, 0, 1]) == wanted != written([1, 1, 1, 1, 1])


def test_a_text_with_no_way_on_is_kept():
    search = Search(START, STOP, 2, 9, 12, starts_word=torch.ones(3, dtype=torch.bool))
    assert beam_search(Fixed(lambda _: [0.0, 0.5, 0.5]), 1, search, CPU) == [[2, 2, 2]]


def test_the_leader_rule_goes_on_where_the_count_rule_stops():
    def chances(text):
        return [0.0, 0.98, 0.02] if len(text) == 6 else [0.0, 0.1, 0.9]

    searches = (Search(START, STOP, 2, 1, 9, ends=ends) for ends in ("count", "leader"))
    counted, led = (beam_search(Fixed(chances), 1, each, CPU)[0] for each in searches)
    assert (counted, led) == ([2, 2], [2] * 6) and 6 * math.log(0.9) > math.log(0.1)
