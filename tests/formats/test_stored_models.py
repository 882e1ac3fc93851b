import json
from pathlib import Path

import pytest
import safetensors.torch
import torch
from safetensors import safe_open

from lightning_modules import Stas
from tests.formats.stored import ON_ARTICLES, TRAINING, read, require_fixture, shape, unpack

RANKED = ["checkpoint=model.safetensors", "rank.gamma1=0.5", "rank.iterations=2", "format=json"]


@pytest.mark.parametrize("version", [1, 2])
def test_a_checkpoint_gives_the_scores_that_it_gave(user, version):
    unpack("model.safetensors.xz", "summary.json", version=version)
    old = read("summary.json")
    Path("article.jsonl").write_text(json.dumps({"sentences": old["sentences"]}))
    new = json.loads(user.ok("summarize", "article.jsonl", *RANKED).out)
    assert new["selected"] == old["selected"] and len(old["selected"]) == 3
    assert new["scores"] == pytest.approx(old["scores"], rel=1e-5)
    assert shape(old) <= shape(new)


def test_each_quoted_systems_checkpoint_gives_the_output_that_it_gave(user):
    unpack("rivals.tar.xz", version=2)
    old = read("rivals/outputs.json")
    Path("article.jsonl").write_text(json.dumps({"sentences": old["sentences"]}))
    assert len(old["outputs"]) == 6
    for name, output in old["outputs"].items():
        words = [f"method={name}", f"checkpoint=rivals/{name}.ckpt", "format=json"]
        new = json.loads(user.ok("summarize", "article.jsonl", *words).out)
        assert (new["generated"] or pytest.approx(new["scores"], rel=1e-4)) == output


def test_a_newer_checkpoint_is_refused(user):
    unpack("model.safetensors.xz", "articles")
    with safe_open("model.safetensors", "pt") as file:
        card = json.loads(file.metadata()["stas-suite"]) | {"format": 99}
    safetensors.torch.save_file({}, "model.safetensors", {"stas-suite": json.dumps(card)})
    assert "format 99" in user.refusal("run", "table3", *ON_ARTICLES, RANKED[0])


def test_a_training_resumes_to_the_weights_of_the_unbroken_one(user):
    unpack("articles", "cache.tar.xz")
    [unbroken] = Path("cache").rename("unbroken").glob("model/*/")
    unpack("interrupted.tar.xz")
    done = user.ok("train", *ON_ARTICLES, *TRAINING)
    assert "after step 2" in done.err
    resumed = Path(done.out.strip()).parent
    old, new = (safetensors.torch.load_file(f / "model.safetensors") for f in (unbroken, resumed))
    # Adam magnifies the rounding in a gradient that should be zero, as that of a key's bias is.
    matrices = {name: tensor for name, tensor in old.items() if tensor.ndim == 2}
    torch.testing.assert_close({name: new[name] for name in matrices}, matrices, atol=2e-3, rtol=0)

    before, after = (read(folder / "history.json") for folder in (unbroken, resumed))
    for stored, step in zip(before["steps"], after["steps"], strict=True):
        assert {key: step[key] for key in stored} == pytest.approx(stored, rel=1e-3)
    require_fixture("cache.tar.xz", after["format"])
    assert shape(read(unbroken / "card.json")) <= shape(read(resumed / "card.json"))


def test_a_newer_resume_point_is_refused_and_kept(user):
    unpack("articles", "interrupted.tar.xz")
    [point] = Path("cache").glob("model/*.partial/*.ckpt")
    torch.save(torch.load(point) | {"format": 99}, point)
    stored = point.read_bytes()
    assert f"{point.name} has resume format 99" in user.refusal("train", *ON_ARTICLES, *TRAINING)
    assert point.read_bytes() == stored


@pytest.mark.parametrize(("version", "content_scale"), [(1, 1), (2, 0.1)])
def test_a_lightning_checkpoint_of_that_model_gives_them_too(user, version, content_scale):
    unpack("stas.ckpt.xz", "summary.json", version=version)
    old = read("summary.json")
    Path("article.jsonl").write_text(json.dumps({"sentences": old["sentences"]}))
    printed = user.ok("summarize", "article.jsonl", "checkpoint=stas.ckpt", *RANKED[1:]).out
    assert json.loads(printed)["scores"] == pytest.approx(old["scores"], rel=1e-5)
    loaded = Stas.load_from_checkpoint("stas.ckpt").hparams
    assert (loaded["width"], loaded["content_scale"]) == (4, content_scale)


FALLING = """
import torch, pytorch_lightning as pl

class Falling(pl.LightningModule):
    def __init__(self, target=-1.0):
        super().__init__()
        self.slope = torch.nn.Parameter(torch.tensor(1.0))
        self.target = target

    def forward(self, document):
        return self.slope * torch.arange(len(document.sentences))

    def training_step(self, batch):
        return (self.slope - self.target) ** 2

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.5)
"""


def test_a_users_table_and_its_trained_module_open(user):
    unpack("own", "articles")
    Path("own/mine.py").write_text(FALLING)
    Path("article.txt").write_text("The ferry stops. A bridge opens. It is long.")
    words = [
        "article.txt",
        "method=own/mine.py:Falling",
        "checkpoint=own/model.ckpt",
        "format=json",
    ]
    assert json.loads(user.ok("summarize", *words).out)["scores"] == [0, -2, -4]
    user.ok("run", "own/mine.yaml", *ON_ARTICLES, "model.encoder=hashing", "figures=false")
    results = read("mine/results.json")
    figures = {row["id"]: row.get("rouge1") for row in results["rows"]}
    assert figures["falling"] == figures["lead3"] and figures["theirs"] is None
    assert results["source"] == "An invented paper; Xu et al. (2020)"  # the second is LEAD-3's
    assert [claim["difference"] for claim in results["claims"]] == [0]

    Path("own/mine.yaml").write_text("format: 99\nnew_key: 1")
    assert "table format 99" in user.refusal("run", "own/mine.yaml")
