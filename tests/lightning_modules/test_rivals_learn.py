"""That each comparison system learns what it is meant to, on toy texts that are drawn by lot."""

import random
from collections import Counter
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from datamodules.examples import Companions, Examples
from datamodules.vocabularies import Pieces
from evaluation.generated import text_figures
from evaluation.scoring import rouge
from lightning_modules import AdvRF, BertSumAbs, BertSumExt, PointerGenerator, Refresh, Ted
from lightning_modules.nn.transformer import padded
from stas_core import Document
from tests.lightning_modules.kit import tiny

WORDS = [a + b for a in "bcdfg" for b in "aeiou"]


@pytest.fixture(autouse=True)
def _seeded():
    random.seed(0)
    torch.manual_seed(0)


def built(kind, **options):
    model, pieces = tiny(kind, **options), Pieces.learned([" ".join([*WORDS, "cue ."])], 80)
    size = Pieces(pieces).size
    stack = {"layers": 1, "width": 32, "feed_forward": 32, "heads": 2}
    model.inventory = {"words": [*WORDS, "cue", "."], "pieces": pieces, "written": [*range(size)]}
    model.inventory |= {"stack": stack, "tokens": size, "positions": 512}
    model.build()
    model.is_built = True
    return model


def learn(model, loss, steps, lr=0.01):
    optimizer = torch.optim.Adam(model.parameters(), lr)
    for _ in range(steps):
        optimizer.zero_grad()
        loss().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 2)
        optimizer.step()


def batch_of(pairs):
    documents, extras = zip(*pairs, strict=True)
    batch = Examples(documents)
    batch.extras = list(extras)
    return batch


def sentence(count=6, words=WORDS):
    return " ".join(random.sample(words, count))


def with_a_cue(count=6):
    """An article with one cue word, in a sentence at a random place, and that place."""
    sentences, place = [sentence() for _ in range(count)], random.randrange(count)
    sentences[place] = f"{sentence(2)} cue {sentence(3)}"
    return Document("", tuple(sentences)), place


@pytest.mark.parametrize(
    ("kind", "count", "label", "options"),
    [
        (Refresh, 6, lambda place: [([place], 1.0)], {"channels": 4, "width": 16}),
        # An untrained BERT tells a [CLS]'s own words only by their segment, of which there are two.
        (BertSumExt, 2, lambda place: [place], {"dropout": 0}),
    ],
)
def test_an_extractor_finds_a_planted_sentence_that_position_cannot(kind, count, label, options):
    model = built(kind, **options)

    def batch(size=12):
        return batch_of((d, label(place)) for d, place in (with_a_cue(count) for _ in range(size)))

    learn(model, lambda: model.loss(batch()), 200, 0.01 if kind is Refresh else 0.003)
    documents, places = zip(*(with_a_cue(count) for _ in range(40)), strict=True)
    assert np.mean(np.argmax(model.outputs(documents), 1) == places) > 0.9
    by_position = -np.log(1 / count) - (count - 1) * np.log(1 - 1 / count)
    assert model.loss(batch(40)) < by_position / 4


@pytest.mark.parametrize("kind", [Refresh, BertSumExt])
def test_padding_changes_no_score(kind):
    model, short = built(kind), Document("", (sentence(), sentence(7)))
    long = Document("", tuple(sentence(12) for _ in range(5)))
    np.testing.assert_allclose(model.outputs([long, short])[1], model(short), rtol=1e-5)


def test_doubling_refreshs_reward_doubles_its_gradient():
    model, document = built(Refresh), with_a_cue()[0]
    losses = (model.loss(batch_of([(document, [([0, 2], reward)])])) for reward in (0.2, 0.4))
    once, twice = (torch.autograd.grad(each, model.network.filters[0].weight)[0] for each in losses)
    assert once.any() and torch.allclose(2 * once, twice)


def summarized_by_its_cue():
    document, place = with_a_cue()
    return Document("", document.sentences, ((document.sentences[place],),))


def test_refreshs_own_extracts_teach_it_to_beat_random_picks_on_new_articles():
    model = built(Refresh, channels=4, width=16, picks=2, largest_extract=2, extracts=3)
    documents, new = ([summarized_by_its_cue() for _ in range(n)] for n in (300, 40))
    pairs = list(zip(documents, model.task.annotator.annotate(documents), strict=True))
    learn(model, lambda: model.loss(batch_of(random.sample(pairs, 12))), 150)

    def reward(scores):
        picks = (model.select_sentences(*pair).picks[0] for pair in zip(new, scores, strict=True))
        texts = [[d.sentences[i] for i in own] for d, own in zip(new, picks, strict=True)]
        return rouge(texts, [each.references for each in new]).mean()

    assert reward(model.outputs(new)) > reward(np.random.default_rng(0).random((40, 6))) + 15


def test_bertsumexts_labels_are_the_oracles_and_outlast_a_dropped_sentence():
    sentences = ("a b c d e f", "short", "g h i j k l", "m n o p q r", "s t u v w x")
    model, document = built(BertSumExt), Document("", sentences, (sentences[3:4],))
    labels = model.task.annotator.annotate([document, Document("", sentences[:3], (("a b",),))])
    assert labels == [[3], None]  # the second has too few sentences to learn from
    logits = torch.zeros(1, 4, requires_grad=True)
    model.logits = lambda articles: (logits, torch.ones(1, 4))
    model.loss(batch_of([(document, labels[0])])).backward()
    assert logits.grad.tolist() == [[0.5, 0.5, -0.5, 0.5]]


def test_bertsumext_skips_short_sentences_and_shared_trigrams():
    sentences = ("a b c d e f", "short", "x a b c y z", "g h i j k l")
    model, document = built(BertSumExt), Document("", sentences)
    scores = model(document)
    assert scores[1] == -1 and ((scores > 0) & (scores < 1)).sum() == 3
    picks = model.select_sentences(document, np.array([0.5, -1, 0.6, 0.9])).picks
    assert picks.tolist() == [[3, 2, -1]]


def test_pointer_generator_copies_an_invented_name_unless_its_gate_is_shut():
    model = built(PointerGenerator, width=16, min_length=1, max_length=4, stages=1)

    def article():
        name = f"name{random.randrange(10**6)}"
        return Document(
            "", (f"{sentence(random.randrange(1, 5))} cue {name} {sentence(2)}",), ((name,),)
        )

    learn(model, lambda: model.loss(batch_of((article(), None) for _ in range(12))), 80, 0.02)
    documents = [article() for _ in range(20)]
    assert model.outputs(documents) == [[f"{each.references[0][0]}."] for each in documents]
    model.network.gate.bias.detach().fill_(1000)
    assert "name" not in str(model.outputs(documents))


def test_coverage_cuts_repeated_trigrams_with_blocking_off():
    """Each article says one phrase twice, which traps a model that only follows the last word."""
    options = {"width": 12, "min_length": 1, "max_length": 20, "target_words": 20, "beam": 1}
    model = built(PointerGenerator, stages=1, **options)

    def article():
        a, b, c, *rest = (f"w{n}" for n in random.sample(range(10**6), 9))
        known = random.sample(WORDS, 2)
        text = " ".join([*known, a, b, c, *known, *rest])
        return Document("", (text,), ((text,),))

    documents, shares = [article() for _ in range(30)], []
    for phase, steps in (("1", 25), ("coverage", 40)):
        model.forced_phase = phase
        learn(model, lambda: model.loss(batch_of((article(), None) for _ in range(8))), steps, 0.02)
        shares.append(text_figures(model.outputs(documents), documents)["repeated_trigrams"])
    assert not model.hparams.blocking and shares[1] < shares[0] / 2, shares


def test_bertsumabs_memorises_sixteen_pairs_by_reading_their_sources():
    model = built(BertSumAbs, frozen_share=0, min_length=1, feed_forward=64, smoothing=0)
    torch.nn.init.normal_(model.decoder.embedding.weight, std=0.1)
    documents = [Document("", (sentence(),), ((sentence(2), sentence(2)),)) for _ in range(16)]
    learn(model, lambda: model.loss(batch_of((each, None) for each in documents)), 120, 0.005)
    assert model.outputs(documents) == [list(each.references[0]) for each in documents]
    swapped = [Document("", a.sentences, b.references) for a, b in pairwise(documents)]
    own, other = (model.loss(batch_of((d, None) for d in each)) for each in (documents, swapped))
    assert other > own + 1


def test_swapping_bertsumabss_sources_raises_its_loss_on_new_pairs():
    model = built(BertSumAbs, frozen_share=0)
    torch.nn.init.normal_(model.decoder.embedding.weight, std=0.1)

    def loss(shift):
        topics = random.choices([WORDS[:7], WORDS[8:15], WORDS[16:23]], k=24)
        pairs = ((topics[i - shift], topic) for i, topic in enumerate(topics))
        documents = (Document("", (sentence(6, a),), ((sentence(2, b),),)) for a, b in pairs)
        return model.loss(batch_of((each, None) for each in documents))

    learn(model, lambda: loss(0), 80, 0.005)
    assert loss(1) > loss(0) + 0.3


@pytest.mark.parametrize("reward", [1.0, -1.0])
def test_adv_rfs_reward_moves_its_samples_probability(reward):
    model = built(AdvRF, coverage_weight=0)
    source, (ids, real) = model.source([sentence().split()])[0], padded([[9, 12, 8]], model.device)
    before = model.network(source, ids).log_p.sum()
    learn(model, lambda: model.policy_loss(source, ids, real, torch.full((1, 3), reward)), 1, 1e-3)
    assert reward * (model.network(source, ids).log_p.sum() - before) > 0


@pytest.mark.parametrize("rebuilds_from", ["sample", "greedy"])
def test_adv_rf_rewards_a_sample_that_rebuilds_better_than_the_greedy_summary(rebuilds_from):
    options = {"alpha": 2.0, "last_alpha": None, "baseline": 0.25, "summary_words": 3}
    model, seen = built(AdvRF, rebuilds_from=rebuilds_from, **options), []
    drawn, greedy = model.words.encode(["ba", "be"]), model.words.encode(["ca", "ce"])
    writing = SimpleNamespace(sample=lambda *_: [[drawn, greedy]])
    model.network.reading = lambda *_, **__: writing
    model.rebuilding_loss = lambda texts, _: torch.tensor([1.0 if texts[0][0] == "ba" else 4.0])
    model.judge = lambda *_: (0, torch.tensor([[0.5, -0.5]]))
    model.policy_loss = lambda source, ids, real, rewards: seen.extend([ids, rewards]) or 0
    model.forced_phase, article = "joint", Document("", (sentence(),))
    loss = model.loss(batch_of([(article, Companions(article, article))]))
    assert seen[0].tolist() == [drawn] and seen[1].tolist() == [[2 * 3.25 + 0.5, 2 * 3.25 - 0.5]]
    assert loss == (1 if rebuilds_from == "sample" else 4)


@pytest.mark.parametrize(
    ("critic", "wanted"),
    [
        # The rises in its score are 1, 2 and −1, 0. Each word also gets half the next one's.
        ("clamped", [[2, 2], [-1, 0]]),
        # 2σ(s) − 1 is tanh(s / 2): 0.462, 0.905 and −0.462 twice, less the mean at each place.
        ("classifier", [[0.462 + 0.342, 0.684], [-0.462 - 0.342, -0.684]]),
    ],
)
def test_adv_rfs_readability_reward_on_a_worked_example(critic, wanted):
    model = built(AdvRF, critic=critic, gamma=0.5)
    model.discriminator.forward = lambda x: torch.tensor([[1.0, 3.0], [-1.0, -1.0]])
    _, rewards = model.judge(*padded([[9, 8], [8, 9]], model.device), [["ba"], ["be"]])
    np.testing.assert_allclose(rewards, wanted, atol=1e-3)


def test_adv_rfs_reconstructor_prefers_an_articles_own_summary():
    model = built(AdvRF, width=16)

    def losses(shift):
        texts = [sentence(8).split() for _ in range(16)]
        return model.rebuilding_loss([texts[i - shift][:4] for i in range(16)], texts).mean()

    learn(model, lambda: losses(0), 40, 0.02)
    assert losses(0) < losses(1) - 0.3


@pytest.mark.parametrize("critic", ["clamped", "penalised", "classifier"])
def test_adv_rfs_discriminator_scores_shuffled_text_below_human_text(critic):
    model = built(AdvRF, critic=critic, critic_width=16)

    def humans():
        return [WORDS[first : first + 5] for first in random.choices(range(4), k=16)]

    def ids(texts):
        return padded([[*model.words.encode(each), 5] for each in texts], model.device)

    def shuffled():
        return ids(random.sample(each, 5) for each in humans())

    learn(model, lambda: model.judge(*shuffled(), humans())[0], 50, 0.02)
    critic = model.discriminator
    ours, theirs = (critic(critic.words(x)).mean(1) for x, _ in (shuffled(), ids(humans())))
    assert (ours[:, None] < theirs).float().mean() > 0.7  # by chance, a half


def test_teds_theme_of_a_summary_alone_trains_the_decoder():
    model = built(Ted)
    texts = [model.ids([sentence(12)], 30) for _ in range(4)]
    weight = model.decoder.layers[0].expand.weight
    gradients = [
        torch.autograd.grad(term, weight, retain_graph=True)[0].abs().sum()
        for term in model.theme_losses(texts, texts[::-1])
    ]
    assert [bool(each) for each in gradients] == [False, True, False]
    summary, real = model.draw(texts)
    assert summary.amax(2).allclose(torch.ones(())) and real[:, 0].all()


def test_teds_theme_classifier_beats_chance_on_new_pairs():
    model, topics = (
        built(Ted, width=32, feed_forward=32, sample_pieces=3),
        [WORDS[:4], WORDS[10:14]],
    )

    def texts(kinds, count):
        return [model.ids([sentence(3, topics[k]) for _ in range(count)], 30) for k in kinds]

    def loss():
        kinds = random.choices(range(2), k=12)
        return model.theme_losses(texts(kinds, 2), texts([1 - k for k in kinds], 2))[::2].sum()

    learn(model, loss, 200, 0.003)
    first, second = (np.array(random.choices(range(2), k=100)) for _ in range(2))
    logits = model.theme_logits(*padded(texts(first, 1), model.device), texts(second, 1))
    assert np.mean((logits > 0).numpy() == (first == second)) > 0.85


def test_ted_writes_the_lead_from_the_rest_and_then_the_clean_text_from_the_noisy():
    model, seen = built(Ted, source_pieces=200, target_pieces=200), []
    article, other = (Document("", tuple(sentence() for _ in range(5))) for _ in range(2))
    model.writing_loss = lambda *texts: seen.append(texts) or torch.zeros(())
    for phase in ("pretraining", "fine-tuning"):
        model.forced_phase = phase
        model.loss(batch_of([(article, Companions(article, other))]))
    lead, rest = model.ids(article.sentences[:3], 200), model.ids(article.sentences[3:], 200)
    [noisy], clean = seen[1]
    assert seen[0] == ([rest], [lead]) and clean == [lead]
    assert Counter(lead) < Counter(noisy) and 1.35 < len(noisy) / len(lead) < 1.55


def test_ted_is_pretrained_on_the_fit_article_and_fine_tuned_on_its_own():
    model = built(Ted)
    a, b, c = (Document("", tuple(sentence() for _ in range(5))) for _ in range(3))

    def loss(phase, own, fit):
        model.forced_phase = phase
        torch.manual_seed(0)
        return model.loss(batch_of([(own, Companions(fit, c))]))

    assert loss("pretraining", a, a) == loss("pretraining", b, a) != loss("pretraining", a, b)
    assert loss("fine-tuning", a, a) == loss("fine-tuning", a, b) != loss("fine-tuning", b, a)
