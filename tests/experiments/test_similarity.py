import numpy as np
import pytest
import safetensors.numpy
import torch

from experiments._config.request import Request
from experiments._config.settings import Settings
from experiments._costs.estimate import estimate
from experiments._data import open_data
from experiments._networks.encoders import TrainedEncoder
from experiments._networks.models import HISTORY, TrainedModel
from experiments._networks.similarity import neural_similarity
from lightning_modules.neighbours import NeighbourModule
from stas_core import RunError, UserError
from stas_core.files import read_json
from stas_core.store import Store


def opened(workspace, *words):
    request = Request.parse(Settings, workspace.words(*words))
    settings = request.settings()
    return settings, open_data(request, ["train", "validation"], Store(settings.cache_folder))[1]


@pytest.fixture
def fine_tuned(tiny_bert):
    return ["pacsum.frozen=false", f"pacsum.bert={tiny_bert}", f"pacsum.roberta={tiny_bert}"]


def test_matrices_cover_whole_articles_or_robertas_thirty_sentences(workspace, on_corpus):
    words = on_corpus(edit=lambda split, article, summary: (article * 4, summary))
    settings, data = opened(workspace, *words, "data.validation=3")
    sizes = [len(document.sentences) for document in data.documents("validation")]
    assert min(sizes) > 30
    for name, expected in {"bert": sizes, "roberta": [30] * 3, "skipthought": sizes}.items():
        similarity = neural_similarity(name, settings, data)
        assert not similarity.is_ready("validation")
        matrices = similarity.matrices("validation")
        assert [matrix.shape for matrix in matrices] == [(n, n) for n in expected]
        lap = sizes[2] // 4  # the same sentence again
        np.testing.assert_allclose(matrices[2][0], matrices[2][lap], atol=1e-5)
        assert not np.allclose(matrices[2][0], matrices[2][1], atol=1e-5)
        assert similarity.is_ready("validation")
        assert all(stage.is_cached for stage in similarity.stages(["validation"]))


def test_the_stand_in_for_bert_trains_on_the_vectors_of_stas(workspace):
    settings, data = opened(workspace)
    assert TrainedEncoder("bert", settings, data).inputs.vectors is (
        TrainedModel(settings, data).inputs.vectors
    )


@pytest.mark.parametrize("name", ["bert", "skipthought"])
def test_a_resumed_training_ends_as_an_unbroken_one(
    workspace, other, fine_tuned, monkeypatch, capfd, name
):
    words = [*fine_tuned, "trainer.checkpoint_every=2"]
    unbroken = TrainedEncoder(name, *opened(other, *words)).path
    encoder = TrainedEncoder(name, *opened(workspace, *words))
    add = NeighbourModule.add_sums

    def diverging(module, sums):
        add(module, sums * (torch.nan if module.global_step == 3 else 1))

    with monkeypatch.context() as patch:
        patch.setattr(NeighbourModule, "add_sums", diverging)
        with pytest.raises(RunError, match=r"not finite at step 4.*(pacsum|skipthought)\.lr"):
            encoder.path  # noqa: B018
    assert encoder.path.read_bytes() == unbroken.read_bytes()
    assert "after step 2" in capfd.readouterr().err
    assert read_json(encoder.path.with_name(HISTORY)) == read_json(unbroken.with_name(HISTORY))


def test_the_seed_changes_the_weights_and_micro_batches_do_not(workspace):
    def weights(*words):
        path = TrainedEncoder("bert", *opened(workspace, *words)).path
        history = read_json(path.with_name(HISTORY))["steps"]
        values = [list(step.values()) for step in history]  # Adam would hide a wrong gradient scale
        return np.append(safetensors.numpy.load_file(path)["dense.weight"], values)

    first = weights()
    np.testing.assert_allclose(weights("pacsum.micro_batch_size=5"), first, atol=1e-4)
    assert not np.allclose(weights("seed=2"), first, atol=1e-4)


def test_a_fine_tuned_encoder_is_planned_trained_and_named(workspace, fine_tuned, tiny_bert):
    words = ["pacsum.roberta_layers=1", "pacsum.roberta_articles=3", "data.validation=2"]
    settings, data = opened(workspace, *fine_tuned, *words)
    similarity = neural_similarity("roberta", settings, data)
    grid, _ = estimate(data, [(s.label, s.cost) for s in similarity.stages(["validation"])])
    assert "Train PacSum's RoBERTa: 4 steps" in grid.as_text()
    assert not workspace.entries()
    facts = similarity.describe()
    assert facts["encoder"] == f"1 layer of {tiny_bert.name}"
    assert (facts["frozen"], facts["published"], facts["articles"]) == (False, False, 3)

    from transformers import AutoModel, AutoTokenizer

    trained = safetensors.numpy.load_file(TrainedEncoder("roberta", settings, data).path)
    model = AutoModel.from_pretrained(tiny_bert, num_hidden_layers=1)
    model.load_state_dict({k.removeprefix("model."): torch.tensor(v) for k, v in trained.items()})
    sentences = list(data.documents("validation")[1].sentences)
    ids = AutoTokenizer.from_pretrained(tiny_bert)(sentences, padding=True, return_tensors="pt")
    vectors = model(**ids).pooler_output.detach()
    np.testing.assert_allclose(similarity.matrices("validation")[1], vectors @ vectors.T, atol=1e-4)


def test_a_remedy_names_the_encoders_own_setting(workspace, fine_tuned):
    settings, data = opened(workspace, *fine_tuned, "pacsum.roberta_layers=3")
    with pytest.raises(UserError, match=r"Lower pacsum\.roberta_layers"):
        neural_similarity("roberta", settings, data).describe()


@pytest.mark.parametrize(
    ("words", "published"),
    [
        (["profile=paper"], ["bert", "roberta"]),
        (["profile=paper", "pacsum.micro_batch_size=5", "pacsum.roberta_layers=2"], ["bert"]),
        (["profile=paper", "pacsum.steps=9"], []),
        (["profile=paper", "data.train=9"], []),
        (["profile=laptop", "data.train=all"], []),
    ],
)
def test_only_the_whole_recipe_counts_as_published(words, published):
    settings = Request.parse(Settings, words).settings()
    names = ["bert", "roberta", "skipthought"]
    assert [n for n in names if neural_similarity(n, settings, None).is_published] == published
