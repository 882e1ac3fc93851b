"""The comparison systems' networks and losses, against outside code and worked examples."""

import itertools

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from transformers import BertModel

from datamodules.corpora.layouts import bundled_sample
from datamodules.text.processor import TextRecipe, text_processor
from datamodules.vocabularies import START, Pieces, Words, as_sentences, with_stops, words_of
from evaluation import rouge
from evaluation.oracle import best_extracts
from lightning_modules import AdvRF, BertSumAbs, BertSumExt, PointerGenerator, Refresh, Ted
from lightning_modules.adv_rf import continuation, discounted, shuffled_span
from lightning_modules.bertsum import smoothed_divergence
from lightning_modules.card import Stack
from lightning_modules.nn import recurrent
from lightning_modules.nn.bert import Bert
from lightning_modules.nn.pointer_generator import Network, Source
from lightning_modules.nn.pretrained import describe
from lightning_modules.nn.transformer import Decoder, Embedding, padded
from lightning_modules.ted import lead_and_rest, lead_marks, with_noise
from stas_core import Document

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def documents():
    split = text_processor(TextRecipe("builtin", False)).split
    pairs = [split([a.text, a.highlights]) for a in bundled_sample().articles("test")]
    return [Document(str(i), tuple(a), (tuple(s),)) for i, (a, s) in enumerate(pairs)]


def parameters(kind, **inventory):
    module = kind.from_profile("paper")
    module.inventory = inventory
    with torch.device("meta"):
        module.build()
    return module.state_dict(keep_vars=True), sum(p.numel() for p in module.parameters())


def test_the_published_sizes_have_the_published_parameters():
    tensors, count = parameters(PointerGenerator, words=[])
    second_biases = sum(each.numel() for name, each in tensors.items() if "bias_hh" in name)
    assert count - second_biases == 21_501_265  # a TensorFlow LSTM has one bias, and PyTorch's two
    stack = {"layers": 12, "width": 768, "feed_forward": 3072, "heads": 12}
    bert = {"pieces": Pieces.learned(["a"], 9), "stack": stack, "tokens": 30522, "positions": 512}
    pooler, first_norm = 768 * 769, 2 * 768  # which the authors' model holds, and never uses
    assert parameters(BertSumExt, **bert)[1] + pooler + first_norm == 120_512_513


@pytest.mark.parametrize("kind", [Refresh, PointerGenerator, BertSumExt, BertSumAbs, AdvRF, Ted])
def test_only_the_published_recipe_goes_without_the_word_small(kind):
    caveats = {
        p: kind.caveat(kind.from_profile(p).hparams) or "" for p in ("quick", "laptop", "paper")
    }
    assert ["small" in each for each in caveats.values()] == [True, True, False]
    assert "another recipe" in kind.caveat(kind.from_profile("paper", lr=0.5).hparams)
    is_graded = kind.facts(kind.from_profile("paper").hparams)["published"]
    assert is_graded == (kind in (PointerGenerator, BertSumExt, BertSumAbs))


def test_an_lstm_reads_no_padding_on_either_path():
    lstm = torch.nn.LSTM(3, 4, batch_first=True, bidirectional=True)
    x, lengths, start = torch.randn(4, 5, 3), torch.tensor([2, 5, 1, 2]), torch.randn(2, 2, 4, 4)
    ours, packed = (
        f(lstm, x, lengths, tuple(start)) for f in (recurrent._by_length, recurrent._packed)
    )
    torch.testing.assert_close(ours, packed)


def test_bert_is_hugging_faces_with_alternating_segments(tiny_bert):
    theirs = BertModel.from_pretrained(tiny_bert).eval()
    config = theirs.config
    ours = Bert(describe(config, "")[0], config.vocab_size, config.max_position_embeddings, 0.0)
    ours.copy(theirs)
    articles = [[[2, 9, 8, 3], [2, 7, 3], [2, 11, 12, 3]], [[2, 10, 3]]]
    ids = torch.tensor([list(itertools.chain(*articles[0]))])
    wanted = theirs(ids, token_type_ids=torch.tensor([[0] * 4 + [1] * 3 + [0] * 4]))[0][0]
    torch.testing.assert_close(ours(articles, None)[0][0], wanted)
    means = torch.stack([each.mean(0) for each in wanted.split([4, 3, 4])])
    torch.testing.assert_close(ours(articles, "mean")[0][0], means)
    states, real = ours(articles, "cls")
    torch.testing.assert_close(states[0], wanted[[0, 4, 7]])
    assert real.tolist() == [[True] * 3, [True, False, False]]
    edited = ours([[articles[0][0], [2, 20, 3], articles[0][2]]], "cls")[0]
    assert (edited[0, 0] - states[0, 0]).abs().max() > 1e-3  # another sentence's [CLS]


def test_a_cached_decoder_gives_what_a_whole_pass_does_after_any_reordering():
    decoder = Decoder(Embedding(11, 8, 2.0, 1.0), Stack(2, 8, 16, 2), 0.0)
    for each in decoder.parameters():
        torch.nn.init.normal_(each, std=0.5)
    memory, real = torch.randn(3, 4, 8), torch.arange(4) < torch.tensor([[4], [2], [3]])
    writing = decoder.reading(memory, real)
    writing.step(torch.tensor([[1], [2], [3]]))
    writing.reorder(torch.tensor([1, 1, 2, 2]), torch.tensor([1, 2]))
    writing.step(torch.tensor([[4, 5], [6, 7]]))
    writing.reorder(torch.tensor([1, 0, 2, 2]), None)
    cached = writing.step(torch.tensor([[8, 9], [10, 0]])).flatten(0, 1)
    texts, rows = torch.tensor([[2, 5, 8], [2, 4, 9], [3, 6, 10], [3, 6, 0]]), [1, 1, 2, 2]
    for tokens in (texts, F.one_hot(texts, 11).float()):
        whole = decoder.logits(decoder.reading(memory[rows], real[rows]).read(tokens))
        torch.testing.assert_close(cached, whole[:, -1].log_softmax(1))


@pytest.fixture
def pointer():
    network = Network(10, 4, 3, 0.5)
    for each in network.parameters():
        torch.nn.init.normal_(each, std=0.7)
    return network, Source(*padded([[7, 10, 7, 11, 10], [8, 10]], CPU))  # 10 and 11 are unknown


def test_the_pointer_generator_follows_its_equations(pointer):
    network, source = pointer
    targets = torch.tensor([[10, 7, 9], [8, 10, 1]])
    terms = network(source, targets)
    for d, ids in enumerate([[7, 10, 7, 11, 10], [8, 10]]):
        h, last = network.encoder(network.words(torch.tensor([i if i < 10 else 1 for i in ids])))
        state = (
            network.first_hidden(last[0].flatten()).relu(),
            network.first_cell(last[1].flatten()).relu(),
        )
        z, covered, word = torch.zeros(6), torch.zeros(len(ids)), START
        for t, target in enumerate(targets[d].tolist()):
            x = network.feed(torch.cat([network.words.weight[word if word < 10 else 1], z]))
            state = network.decoder(x, state)
            s = torch.cat(state[::-1])
            inner = network.key(h) + network.query(s) + covered[:, None] * network.w
            a = network.v(inner.tanh())[:, 0].softmax(0)
            z = a @ h
            vocabulary = F.pad(
                network.output(network.mix(torch.cat([state[0], z]))).softmax(0), (0, 2)
            )
            g = network.gate(torch.cat([z, s, x])).sigmoid()[0]
            p = g * vocabulary[target] + (1 - g) * a[torch.tensor(ids) == target].sum()
            found = [each[d, t] for each in terms]
            torch.testing.assert_close(found, [p.log(), torch.minimum(a, covered).sum(), g])
            covered, word = covered + a, target


@torch.no_grad()
def test_its_steps_sum_to_one_and_agree_with_teacher_forcing(pointer):
    network, source = pointer
    targets, writing = torch.tensor([[10, 7, 11], [8, 10, 9]]), network.reading(source)
    forced, last = network(source, targets).log_p, torch.full((2, 1), START)
    for t in range(3):
        log_p = writing.step(last)[:, 0]
        torch.testing.assert_close(log_p.exp().sum(1), torch.ones(2))
        torch.testing.assert_close(log_p.gather(1, last := targets[:, t, None])[:, 0], forced[:, t])
        assert log_p[1, 11] == -torch.inf  # the other article's word


@torch.no_grad()
def test_its_samples_follow_its_distribution(pointer):
    network, source = pointer
    p = network.reading(source).step(torch.full((2, 1), START))[0, 0].exp()
    p[[0, 5]] = 0  # banned, and STOP as a first word
    texts = network.reading(source).sample(1, [0], torch.arange(4001) == 0)[0]
    assert texts[0] == [p.argmax()]
    shares = torch.tensor(texts[1:])[:, 0].bincount(minlength=12) / 4000
    torch.testing.assert_close(shares, p / p.sum(), atol=0.025, rtol=0)


def test_the_smoothed_loss_is_torchs_divergence():
    log_p, targets = torch.randn(3, 6).log_softmax(1), torch.tensor([5, 1, 2])
    q = (
        torch.full((3, 6), 0.1 / 4)
        .scatter(1, targets[:, None], 0.9)
        .index_fill(1, torch.tensor(0), 0)
    )
    wanted = F.kl_div(log_p, q, reduction="none").sum(1)
    torch.testing.assert_close(smoothed_divergence(log_p, targets, 0.1), wanted)
    torch.testing.assert_close(
        smoothed_divergence(log_p, targets, 0), F.nll_loss(log_p, targets, reduction="none")
    )


def test_refreshs_extracts_are_those_of_brute_force(documents):
    documents = [*documents[:3], Document("one", ("A cat sat.",), (("A cat ran.",),))]
    limits = [7, 3, 6, 1]
    found = best_extracts(documents, limits, 4, range(2, 4), 3)
    for document, limit, own in zip(documents, limits, found, strict=True):

        def reward(picks, document=document):
            return (
                rouge([[document.sentences[i] for i in picks]], [document.references]).mean() / 100
            )

        pool = sorted(sorted(range(limit), key=lambda i: -reward([i]))[:4])
        sets = [list(s) for n in (2, 3) for s in itertools.combinations(pool, n)] or [[0]]
        best = sorted(sets, key=lambda each: -reward(each))[:3]
        assert [picks for picks, _ in own] == best
        assert [value for _, value in own] == pytest.approx(list(map(reward, best)))


def test_a_readability_reward_is_the_discounted_sum_of_what_follows():
    assert discounted(torch.tensor([[1.0, 2.0, 4.0]]), 0.5).tolist() == [[3.0, 4.0, 4.0]]


def test_adv_rfs_pretraining_pairs():
    document = Document("", ("A b c.", "D e.", "F g.", "H.", "I."))
    assert continuation(document, 8, 2) == (list("abc.de."), list("fg.h."))
    words = list(map(str, range(40)))
    for _ in range(20):
        source, span = shuffled_span(words)
        assert source != words and sorted(source) == sorted(words) and 6 <= len(span) <= 11
        assert span == words[int(span[0]) :][: len(span)]


def test_teds_noise_keeps_its_bounds():
    clean, other = list(range(50)), list(range(100, 130))
    for _ in range(30):
        assert [t for t in with_noise(clean, other, 0.4, 0.5, 0) if t < 100] == clean
        noisy = with_noise(clean, other, 0.4, 0.5, 0.2)
        assert 70 <= len(noisy) <= 75 and sorted(noisy)[:50] == clean
        moves = np.abs(np.array(with_noise(clean, other, 0, 0, 0.2)) - clean)
        assert 0 < moves.max() <= 10


@pytest.mark.parametrize(
    ("first", "lead"),
    [
        ("LONDON, England (CNN) -- Rain fell.", "Rain fell."),
        ("-lrb- cnn -rrb- rain fell .", "rain fell ."),
        ("Ann Lee (pictured) saw rain.", "Ann Lee (pictured) saw rain."),
    ],
)
def test_ted_strips_a_dateline(first, lead):
    assert lead_and_rest(Document("", (first, "B.", "C.", "D."))) == ([lead, "B.", "C."], ["D."])


def test_ted_keeps_a_lead_whose_content_words_recur():
    lead = ("The otter and the heron swam.", "Badgers dug.", "It was a marten.")
    rest = ("otter heron swam badgers dug " * 30,)
    texts = [lead + rest, (*lead, "otter " * 150), lead + rest + lead[:1], (*lead, rest[0][:50])]
    marks = lead_marks([Document("", each) for each in texts], 0.65)
    assert marks == pytest.approx(np.array([5 / 6, 1 / 6, 5 / 6 - 2, 5 / 6 - 2]) - 0.65)


def test_words_and_sentences():
    words = words_of(with_stops(["Ann's dog didn't win $1,200.50", 'She said "no."']), lower=True)
    assert " ".join(words) == "ann 's dog didn't win $ 1,200.50 . she said \" no . \""
    assert as_sentences(words) == ["ann's dog didn't win $1,200.50.", 'she said " no. "']
    vocabulary = Words(Words.commonest([["a", "b", "a", "c", "c", "c"]], 9), 9)
    own = vocabulary.unknown(["b", "a", "z", "b"])
    assert (own, vocabulary.encode(["c", "z", "b", "q"], own)) == (["b", "z"], [7, 10, 9, 1])
    assert vocabulary.decode([7, 10], own) == ["c", "z"]


def test_learned_pieces_are_repeatable_and_give_the_words_back(documents):
    sentences = [each for document in documents for each in document.sentences]
    assert Pieces.learned(sentences, 200) == Pieces.learned(sentences, 200)
    pieces = Pieces(Pieces.learned(sentences, 200))
    [ids] = pieces.encode(sentences[:1])
    words, starts = words_of(sentences[:1], lower=False), pieces.starts_word()
    assert pieces.decode(ids) == words and len(ids) > sum(starts[i] for i in ids) == len(words)
