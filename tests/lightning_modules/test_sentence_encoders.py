import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from datamodules.inputs import TokenDocument, TokenFile, write_tokens
from datamodules.neighbours import (
    NeighbourBatch,
    NeighbourBatches,
    both_neighbours,
    neighbour_then_negatives,
    padded,
)
from datamodules.subwords import HASHING, Limits, Reader, load_tokenizer
from datamodules.tasks import Schedule
from lightning_modules.nn.decoders import AdaptiveSoftmax
from lightning_modules.nn.pretrained import write_vectors
from lightning_modules.nn.sentence_encoders import (
    PooledEncoder,
    SkipThoughtEncoder,
    similarity_matrix,
)
from lightning_modules.pacsum import PacSum, neighbour_loss
from lightning_modules.skipthought import SkipThought
from stas_core import Document, UserError

WHOLE = Limits(58, 1000, 100_000)


def token_file(folder, articles, limits=WHOLE):
    folder.mkdir(exist_ok=True)
    documents = [Document(str(i), tuple(sentences), ()) for i, sentences in enumerate(articles)]
    write_tokens(folder, documents, load_tokenizer(HASHING), limits, whole=False)
    return TokenFile(folder)


def embedded(folder, documents, known=None):
    write_vectors(folder, documents, Reader(HASHING, None, True, WHOLE), "cpu", known)
    return TokenFile(folder, folder)


def batches(documents, companions, updates, size, micro=None, **options):
    schedule = Schedule(1, updates, size, micro or size)
    return NeighbourBatches(documents, schedule, companions, **options)


def optimise(module, stream):
    optimizer = torch.optim.Adam(module.parameters(), module.hparams.lr)
    for batch in stream:
        optimizer.zero_grad()
        module.loss_terms(batch).mean().backward()
        optimizer.step()


def test_the_loss_of_a_worked_example():
    anchor = torch.tensor([[1.0, 2.0]])
    # Products of ln 3 with the neighbour, then 0 and ln 7: σ is 3/4, and σ(−·) is 1/2 and 1/8.
    companions = torch.tensor([[[math.log(3), 0], [2, -1], [0, math.log(7) / 2]]])
    expected = math.log(4 / 3) + (math.log(2) + math.log(8)) / 2
    assert neighbour_loss(anchor, companions).tolist() == pytest.approx([expected])


@given(st.integers(10, 40), st.integers(0, 2**32))
def test_negatives_are_at_least_five_places_away(sentences, seed):
    anchors = np.arange(1, sentences - 1)
    drawn = neighbour_then_negatives(anchors, sentences, np.random.default_rng(seed))
    distances = abs(drawn - anchors[:, None])
    assert drawn.shape == (len(anchors), 6)
    assert (distances[:, 0] == 1).all()
    assert distances[:, 1:].min() >= 5
    assert 0 <= drawn.min() <= drawn.max() < sentences


def test_neighbours_come_from_the_anchors_own_article(tmp_path):
    # The k-th sentence of the corpus has k + 1 words. The articles hold 0, 1–4, 5–6, 7–9, 10–11.
    sentences = ["a " * (k + 1) for k in range(12)]
    articles = [sentences[a:b] for a, b in [(0, 1), (1, 5), (5, 7), (7, 10), (10, 12)]]
    documents = token_file(tmp_path, articles)

    def drawn(companions):
        batch = batches(documents, companions, 1, 200)[0]
        anchors, others = (((ids >= 0).sum(-1) - 3).tolist() for ids in batch[:2])
        return {(anchor, *row) for anchor, row in zip(anchors, others, strict=True)}

    assert drawn(both_neighbours) == {(2, 1, 3), (3, 2, 4), (8, 7, 9)}
    pairs = {row[:2] for row in drawn(neighbour_then_negatives)}
    assert pairs == {(2, 1), (2, 3), (3, 2), (3, 4), (8, 7), (8, 9)}


def test_devices_divide_an_update_and_fill_what_is_left(tmp_path):
    documents = embedded(tmp_path, token_file(tmp_path, [[f"w{i}" for i in range(30)]]))
    whole = batches(documents, neighbour_then_negatives, 2, 5)[1]
    devices = [
        batches(documents, neighbour_then_negatives, 2, 5, 2, rank=rank, devices=2)
        for rank in range(2)
    ]
    parts = [device[2 + turn] for turn in range(2) for device in devices]
    assert list(map(devices[0].schedule.weight, range(4))) == [0.4, 0.4, 0.2, 0]
    assert torch.equal(torch.cat([part.anchors for part in parts[:3]]), whole.anchors)
    assert torch.equal(torch.cat([part.companions for part in parts[:3]]), whole.companions)


@pytest.mark.parametrize("articles", [[["a", "b"]] * 9, [["a"] * 9]])
def test_too_few_sentences_are_refused(tmp_path, articles):
    with pytest.raises(UserError, match=r"Raise data\.train"):
        batches(token_file(tmp_path, articles), both_neighbours, 1, 1)


def test_both_encoders_learn_and_share_nothing(tiny_bert):
    module = PacSum(encoder=str(tiny_bert), frozen=False)
    module.build(None, {})
    assert all(each.training for each in module.modules())  # Hugging Face loads with no dropout
    batch = NeighbourBatch(torch.tensor([[2, 7, 3]]), torch.randint(5, 40, (1, 6, 4)), 1, 0)
    module.loss_terms(batch).sum().backward()
    pairs = list(zip(module.encoder.parameters(), module.context_encoder.parameters(), strict=True))
    assert all(a.data_ptr() != b.data_ptr() and torch.equal(a, b) for a, b in pairs)
    assert all(a.grad.any() and b.grad.any() for a, b in pairs if a.ndim == 2)


def test_fine_tuning_finds_neighbours_that_share_no_word(tmp_path):
    articles = [[f"t{topic}w{i % 3}" for i in range(9)] for topic in range(8)]
    documents = embedded(tmp_path, token_file(tmp_path, articles))
    module = PacSum(encoder=HASHING, lr=0.02)
    module.build(documents, {})
    head = module.encoder
    words = TokenDocument([], np.concatenate([documents[i].vectors[:3] for i in range(8)]))

    def share_nearest_their_own_topic():
        nearest = (similarity_matrix(head, words) - 1e9 * np.eye(24)).argmax(1)
        return np.mean(nearest // 3 == np.arange(24) // 3)

    assert share_nearest_their_own_topic() < 0.4
    stream = batches(documents, neighbour_then_negatives, 60, 32)
    optimise(module, (stream[i] for i in range(len(stream))))
    assert share_nearest_their_own_topic() > 0.9


def test_one_decoder_learns_the_previous_sentence_and_the_other_the_next():
    def triples(before, after):
        """Sentence k is the word k, twice if k is odd."""
        ids = padded([np.array([0, *[k] * (1 + k % 2), 1]) for k in range(2, 10)])
        at = torch.arange(1, 7)
        return NeighbourBatch(ids[at], torch.stack([ids[at + before], ids[at + after]], 1), 6, 0)

    torch.manual_seed(0)
    module = SkipThought(tokenizer=HASHING, width=16, word_width=8, lr=0.03)
    module.build(None, {})
    module.encoder, module.softmax = SkipThoughtEncoder(10, 8, 16), AdaptiveSoftmax(16, 10, [8])
    optimise(module, [triples(-1, 1)] * 80)
    with torch.no_grad():
        right, *wrong = (
            module.loss_terms(triples(*offsets)).mean()
            for offsets in [(-1, 1), (1, -1), (-1, -1), (1, 1), (0, 0)]
        )
    assert right < 0.1
    assert min(wrong) > 0.5


@pytest.mark.parametrize("kind", ["bert", "skipthought"])
def test_a_matrix_is_that_of_each_sentence_encoded_alone(tiny_bert, kind):
    torch.manual_seed(0)
    reader, rng = Reader(str(tiny_bert), None, False, WHOLE), np.random.default_rng(0)
    encoder = (PooledEncoder(reader) if kind == "bert" else SkipThoughtEncoder(50, 4, 8)).eval()
    sentences = [rng.integers(5, 50, length) for length in rng.integers(2, 12, 20)]
    with torch.no_grad():
        alone = [torch.tensor(ids)[None] for ids in sentences]
        if kind == "bert":
            vectors = torch.cat([encoder.model(ids).pooler_output for ids in alone])
            expected = vectors @ vectors.T
        else:
            states = torch.cat([encoder.gru(encoder.words(ids))[1][0] for ids in alone])
            expected = torch.cosine_similarity(states[:, None], states[None], dim=-1)
    matrix = similarity_matrix(encoder, TokenDocument(sentences))
    np.testing.assert_allclose(matrix, expected, atol=1e-4)


@pytest.mark.parametrize("kept", [1, 2, 9])
def test_known_openings_are_copied_and_the_rest_is_embedded(tmp_path, kept):
    articles = [[f"a{d} s{i}" for i in range(n)] for d, n in enumerate([4, 1, 6])]
    first, whole = tmp_path / "first", tmp_path / "whole"
    openings = embedded(first, token_file(first, articles, Limits(58, 2, 512)))
    openings.vectors = -openings.vectors  # so that a copy can be told from a second embedding
    documents = token_file(whole, articles, Limits(58, kept, 512))
    expected = embedded(whole, documents).vectors.copy()
    places = np.concatenate([np.arange(n) for n in documents.sentence_counts])
    expected[places < 2] *= -1
    np.testing.assert_array_equal(embedded(whole, documents, openings).vectors, expected)
