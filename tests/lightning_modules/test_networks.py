from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModel

from datamodules.batches import pack_documents
from datamodules.inputs import TokenDocument, TokenFile, write_tokens
from datamodules.masking import masked_copies
from datamodules.subwords import Reader, load_tokenizer
from experiments.config.request import Request
from experiments.config.settings import Settings
from experiments.training.stas import reader_of
from lightning_modules.card import Stack
from lightning_modules.nn import layers
from lightning_modules.nn.decoders import AdaptiveSoftmax, PointerDecoder
from lightning_modules.nn.initial import Design, initial_model
from lightning_modules.nn.pretrained import write_vectors
from lightning_modules.nn.stas import document_evidence
from lightning_modules.stas import rate_factor
from stas_core import Document
from summarizers.stas import attention_matrix

TEXTS = [("the council met on monday .", "it voted .", "the bridge will close ."), ("it rained .",)]


def build(folder, *pairs, **changes):
    settings = Request.parse(Settings, pairs).settings
    reader: Reader = reader_of(settings)
    documents = [Document(str(i), text) for i, text in enumerate(TEXTS)]
    write_tokens(folder, documents, load_tokenizer(reader.encoder), reader.limits, whole=False)
    if reader.frozen:
        write_vectors(folder, TokenFile(folder), reader, "cpu")
    tokens = TokenFile(folder, folder if reader.frozen else None)
    design = replace(Design.of(settings.model), **changes)
    return initial_model(design, reader, tokens, 1, settings.loss.vector > 0).eval(), tokens


@pytest.fixture(params=["quick", "paper"])
def small(request, tiny_bert):
    """Each profile's kind of network, over a tiny encoder."""
    return f"profile={request.param}", f"model.encoder={tiny_bert}", "model.encoder_layers=2"


@torch.no_grad()
def test_the_paper_profile_is_roberta_base_in_a_network_of_345m_parameters(tmp_path):
    model, tokens = build(tmp_path, "profile=paper")
    parts = model.encoder.tokens, model.encoder.sentences, model.decoder, model.pointer
    millions = [sum(p.numel() for p in part.parameters()) / 1e6 for part in parts]
    # The authors' count has RoBERTa's unused pooler too, of 0.6M.
    assert millions == pytest.approx([124.6 - 0.6, 42.6, 119.7, 57.9], abs=0.06)
    assert model.encoder.sentences.positions.weight.std() == pytest.approx(1, abs=0.02)

    roberta = AutoModel.from_pretrained("FacebookAI/roberta-base")
    ours = model.encoder.tokens(pack_documents([tokens[0], tokens[1]])).split([3, 1])
    for document, vectors in zip([tokens[0], tokens[1]], ours, strict=True):
        ids = torch.from_numpy(np.concatenate(document.sentences)).long()
        expected = roberta(ids[None]).last_hidden_state[0, ids == 0]
        torch.testing.assert_close(vectors, expected, atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_frozen_vectors_are_each_sentences_mean_state(tmp_path, tiny_bert):
    _, tokens = build(tmp_path, f"model.encoder={tiny_bert}", "model.encoder_layers=1")
    bert = AutoModel.from_pretrained(tiny_bert)
    for ids, vector in zip(tokens[0].sentences, tokens[0].vectors, strict=True):
        states = bert(torch.tensor(ids).long()[None], output_hidden_states=True).hidden_states
        np.testing.assert_allclose(vector, states[1][0].mean(0), atol=2e-3)


@pytest.mark.parametrize("switch", [{"sentence_positions": False}, {"restart_positions": True}])
def test_each_position_switch_changes_the_network(tmp_path, small, switch):
    (plain, tokens), (switched, _) = build(tmp_path, *small), build(tmp_path, *small, **switch)
    one, other = (document_evidence(model, tokens[0], 4, True) for model in (plain, switched))
    assert not np.allclose(one.attention_logits, other.attention_logits, rtol=1e-3)


@torch.no_grad()
def test_a_hidden_sentence_leaks_nothing_but_its_length(tmp_path, small):
    model, tokens = build(tmp_path, *small)
    document = tokens[0]
    sentences = [each.copy() for each in document.sentences]
    sentences[1][1:-1] = 7
    vectors = None if document.vectors is None else document.vectors * [[1], [-3], [1]]
    both = document, TokenDocument(sentences, vectors)
    one, other = (model.encoder(masked_copies(each, [1], 4).documents) for each in both)
    torch.testing.assert_close(one, other)
    assert not torch.allclose(*(model.encoder(pack_documents([each])) for each in both))


def test_the_two_variants_start_from_the_same_weights(tmp_path, small):
    with_pointer = build(tmp_path, *small)[0].state_dict()
    without = build(tmp_path, *small, shuffling=False)[0].state_dict()
    assert {name.partition(".")[0] for name in with_pointer.keys() - without} == {"pointer"}
    assert all(torch.equal(tensor, with_pointer[name]) for name, tensor in without.items())


@torch.no_grad()
def test_adaptive_softmax_gives_true_probabilities():
    softmax = AdaptiveSoftmax(16, 7000, [1000, 4000])
    softmax.fit(torch.arange(7000))
    log_p = softmax(torch.randn(16).expand(7000, 16), torch.arange(7000))
    assert log_p.exp().sum() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("targets", [[0, 4, 5, 11, 12, 29, 5, 0], [1, 2]])
def test_adaptive_softmax_has_pytorchs_values_and_gradients(targets):
    softmax, targets = AdaptiveSoftmax(8, 30, [5, 12]), torch.tensor(targets)
    x, weights = torch.randn(len(targets), 8, requires_grad=True), torch.randn(len(targets))
    inputs, results = [x, *softmax.parameters()], []
    for log_p in (softmax(x, targets), softmax.bands(x, targets).output):
        results.append(
            [log_p, *torch.autograd.grad(log_p @ weights, inputs, materialize_grads=True)]
        )
    torch.testing.assert_close(*results)
    (softmax(x, targets) @ weights).backward()
    assert all(each.grad is not None for each in inputs)


def test_the_schedule_warms_up_and_then_decays():
    rates = [rate_factor(update, 10_000) for update in (1, 5_000, 10_000, 40_000)]
    assert rates == pytest.approx([1e-4, 0.5, 1, 0.5])


@pytest.mark.skipif(not hasattr(torch.ops.mkldnn, "_linear_pointwise"), reason="no oneDNN")
def test_onednn_products_and_gradients_are_the_usual_ones(monkeypatch):
    layer, x = layers.Linear(256, 300), torch.randn(2, 128, 256, requires_grad=True)
    results = []
    for prefers in (True, False):
        monkeypatch.setattr(layers, "PREFERS_ONEDNN", prefers)
        y = layer(x)
        assert ("OneDnn" in y.grad_fn.name()) == prefers
        results.append([y, *torch.autograd.grad(y.square().sum(), [x, *layer.parameters()])])
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-4)


def test_dropout_drops_its_share_keeps_the_mean_and_follows_the_seed():
    drop, x = layers.Dropout(0.25), torch.ones(401, 499)
    torch.manual_seed(3)
    first, second = drop(x), drop(x)
    assert first.unique().tolist() == pytest.approx([0, 4 / 3])
    assert (first == 0).float().mean() == pytest.approx(0.25, abs=0.005)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.25**2, abs=0.005)
    torch.manual_seed(3)
    assert torch.equal(drop(x), first) and torch.equal(drop.eval()(x), x)


@pytest.mark.parametrize("causal", [False, True])
def test_attention_with_dropout_is_the_fused_one_when_nothing_drops(causal):
    attention, x = layers.Attention(Stack(1, 8, 8, 2), 1e-9), torch.randn(7, 8)
    packing = layers.Packing([2, 5], torch.device("cpu"))
    own = attention(x, packing, x, packing, causal)
    torch.testing.assert_close(own, attention.eval()(x, packing, x, packing, causal))


@torch.no_grad()
def test_the_last_layer_gives_the_same_rows_when_it_computes_no_others(tmp_path, small):
    model, tokens = build(tmp_path, *small)
    documents, rows = pack_documents([tokens[0], tokens[1]]), np.array([0, 2, 3])
    torch.testing.assert_close(model.encoder(documents, rows=rows), model.encoder(documents)[rows])


@torch.no_grad()
def test_local_weights_attend_to_neighbours_and_do_not_favour_the_opening(tmp_path):
    settings = Request.parse(Settings, ["model.encoder=hashing"]).settings
    _, tokens = build(tmp_path, "model.encoder=hashing")
    article = TokenDocument([tokens[0].sentences[0]] * 17, tokens[0].vectors[[0] * 17])

    def attention(init):
        design = replace(Design.of(settings.model), init=init)
        models = (initial_model(design, reader_of(settings), tokens, s, True) for s in range(8))
        logits = [document_evidence(m.eval(), article, 4, True).attention_logits for m in models]
        return np.mean([attention_matrix(each) for each in logits], axis=0)

    local, authors = attention("local"), attention("authors")
    assert np.diagonal(authors, 1).mean() == pytest.approx(1 / 16, rel=0.05)
    assert min(np.diagonal(local, 1).mean(), np.diagonal(local, -1).mean()) > 1.3 / 16
    assert local.sum(axis=0)[:3].mean() < 1  # an even share


@torch.no_grad()
def test_a_pointer_without_repeats_chooses_among_the_slots_that_are_left():
    h, order = torch.randn(4, 8), [2, 0, 3, 1]
    for repeats, choices in {True: [5, 5, 5, 5, 5], False: [5, 4, 3, 2, 1]}.items():
        pointer = PointerDecoder(8, repeats=repeats).eval()
        torch.nn.init.zeros_(pointer.v.weight)  # every open slot, and the stop, is then as likely
        assert pointer.loss([h], [order]) == pytest.approx(np.log(choices).mean())


@torch.no_grad()
def test_at_a_content_scale_of_0_only_positions_are_read(tmp_path):
    for scale in (0.0, 0.1):
        model, tokens = build(tmp_path, "model.encoder=hashing", content_scale=scale)
        other = TokenDocument(tokens[0].sentences, -tokens[0].vectors)
        one, two = (model.encoder(pack_documents([each])) for each in (tokens[0], other))
        assert torch.equal(one, two) == (scale == 0)
