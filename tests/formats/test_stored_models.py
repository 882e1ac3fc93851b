import json
from pathlib import Path

import pytest
import safetensors.torch
import torch
from safetensors import safe_open

from tests.formats.stored import ON_ARTICLES, TRAINING, read, require_fixture, shape, unpack

RANKED = ["checkpoint=model.safetensors", "rank.gamma1=0.5", "rank.iterations=2", "format=json"]


def test_a_checkpoint_gives_the_scores_that_it_gave(user):
    unpack("model.safetensors.xz", "summary.json")
    old = read("summary.json")
    Path("article.jsonl").write_text(json.dumps({"sentences": old["sentences"]}))
    new = json.loads(user.ok("summarize", "article.jsonl", *RANKED).out)
    assert new["selected"] == old["selected"] == [2, 4, 7]
    assert new["scores"] == pytest.approx(old["scores"], rel=1e-5)
    assert shape(old) <= shape(new)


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
