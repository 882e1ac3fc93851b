from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from datamodules.inputs import TokenDocument, TokenFile, write_tokens
from datamodules.masking import MaskedBatches, choose_masked, corrupt
from datamodules.subwords import HASHING, Limits, document_windows, load_tokenizer
from datamodules.tasks import Schedule
from stas_core import Document

MASK = 2
TOKENIZER = load_tokenizer(HASHING)


@pytest.fixture(scope="module")
def tokens(tmp_path_factory):
    """Document d has d + 1 sentences, so its count names it."""
    documents = [
        Document(str(d), tuple(f"d{d} s{s} " + "w " * s for s in range(d + 1))) for d in range(15)
    ]
    folder = tmp_path_factory.mktemp("tokens")
    write_tokens(folder, documents, TOKENIZER, Limits(), whole=False)
    return TokenFile(folder)


@pytest.mark.parametrize(("n", "k"), [(1, 1), (13, 1), (14, 2), (19, 2), (20, 3), (30, 4), (99, 5)])
def test_the_authors_number_of_sentences_is_masked(n, k):
    assert len(set(choose_masked(n, np.random.default_rng(0)))) == k


def test_masking_is_80_10_10_and_keeps_lengths_and_markers():
    document = TokenDocument([np.array([0, 5, 1]), np.array([0, 6, 7, 8, 1])], np.ones((2, 1)))
    donor = TokenDocument([np.array([0, 9, 9, 1])], np.full((1, 1), 9.0))
    rng, seen = np.random.default_rng(0), Counter()
    for _ in range(3000):
        changed, hidden = corrupt(document, [1], [donor], MASK, rng)
        assert changed.sentences[0].tolist() == [0, 5, 1]
        seen[(*changed.sentences[1].tolist(), changed.vectors[1, 0], *hidden)] += 1 / 3000
    masked, kept, swapped = (0, 2, 2, 2, 1, 0, 1), (0, 6, 7, 8, 1, 1), (0, 9, 9, 2, 1, 9)
    assert seen == pytest.approx({masked: 0.8, kept: 0.1, swapped: 0.1}, abs=0.02)


def test_each_epoch_visits_each_document_once_in_a_new_order(tokens):
    batches = MaskedBatches(tokens, Schedule(1, 5, 6, 4), MASK, True)
    visits = [n for i in range(len(batches)) for n in batches[i].recovery.documents.counts.tolist()]
    assert sorted(visits[:15]) == sorted(visits[15:]) == list(range(1, 16))
    assert visits[:15] != visits[15:]


def test_slots_undo_the_shuffle(tokens):
    batch = MaskedBatches(tokens, Schedule(1, 1, 15, 15), MASK, True)[0]
    documents, slots = batch.shuffled
    counts = documents.counts.tolist()
    for lengths, own in zip(
        torch.tensor(documents.sentences.lengths).split(counts), slots.split(counts), strict=True
    ):
        assert lengths[own].tolist() == list(range(4, 4 + len(own)))
    assert list(documents.sentences.lengths) != list(batch.recovery.documents.sentences.lengths)


@given(st.integers(1, 9), st.integers(1, 4), st.integers(1, 5))
def test_an_update_is_the_same_on_any_number_of_devices(tokens, size, micro, devices):
    schedule = Schedule(3, 3, size, micro)

    def update(rank, devices):
        stream = MaskedBatches(tokens, schedule, MASK, True, rank, devices)
        turns = (t for t in range(stream.accumulation) if schedule.weight(t * devices + rank))
        return [stream[2 * stream.accumulation + turn] for turn in turns]

    alone = update(0, 1)
    shared = [batch for rank in range(devices) for batch in update(rank, devices)]
    assert sorted(map(repr, shared)) == sorted(map(repr, alone))
    assert sum(len(batch.recovery.documents.counts) for batch in alone) == size
    targets = torch.cat([torch.tensor(batch.recovery.targets.lengths) for batch in alone])
    assert (alone[0].update_tokens, alone[0].update_targets) == ((targets - 1).sum(), len(targets))


@given(st.lists(st.integers(0, 12), min_size=1, max_size=40))
def test_windows_cover_a_document_within_the_limits(lengths):
    sentences, limits = ["w " * n for n in lengths], Limits(8, 5, 24)
    [windows] = document_windows([sentences], TOKENIZER, limits, whole=True)
    assert [len(ids) for each in windows for ids in each] == [min(n, 8) + 2 for n in lengths]
    assert all(0 < len(each) <= 5 and sum(map(len, each)) <= 24 for each in windows)
    assert document_windows([sentences], TOKENIZER, limits, whole=False) == [windows[:1]]


def test_a_text_cannot_spell_a_marker():
    tokenizer = load_tokenizer("FacebookAI/roberta-base")
    [[[ids]]] = document_windows([["a </s> b <s> <mask>"]], tokenizer, Limits(), whole=False)
    assert not {0, 2, 50264} & set(ids[1:-1])
