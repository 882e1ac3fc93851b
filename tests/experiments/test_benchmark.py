"""That the contenders do the same work. Their speed is the benchmark's business."""

import json
import math
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode

from experiments.benchmarks import contest, decoding, networks, release
from lightning_modules.card import Stack
from lightning_modules.checkpoint import load_checkpoint
from lightning_modules.nn import layers
from lightning_modules.nn.stas import document_evidence
from tests.lightning_modules.test_parity import MASK, stored

SIZES = {
    "pairs": 9,
    "sweep": 9,
    "trials": 25,
    "ranking": 2,
    "training": 1,
    "prepare": 3,
    "rounds": 1,
}


def measured(workspace, *words):
    sizes = [f"size.{name}={size}" for name, size in SIZES.items()]
    out = workspace.ok("benchmark", *words, *sizes).out
    record = json.loads((workspace.folder / "benchmark" / "benchmark.json").read_bytes())
    assert all(each["title"] in out for each in record["comparisons"])
    return record["comparisons"]


def test_contenders_get_processes_of_their_own(workspace):
    [comparison] = measured(workspace, "prepare")
    assert [each["name"] for each in comparison["timings"]] == ["3 articles", "30 articles"]
    assert all(1e7 < each["peak_bytes"] < contest._peak_bytes() for each in comparison["timings"])


def test_every_benchmark_runs(workspace, tiny_bert, monkeypatch):
    monkeypatch.setattr(layers, "PREFERS_ONEDNN", layers.PREFERS_ONEDNN)
    monkeypatch.setenv("RAYON_NUM_THREADS", "1")  # both so that they are restored
    monkeypatch.setattr(contest, "ProcessPoolExecutor", lambda *_: ThreadPoolExecutor(1))
    small = [f"model.encoder={tiny_bert}", "model.decoder_width=16", "model.decoder_layers=1"]
    rouge, _, sweep, exact, one_pass, training = measured(
        workspace, "rouge", "sweep", "ranking", "training", *small
    )
    ours, perl, google, rust, _ = (each["note"] for each in rouge["timings"])
    assert google == rust and (perl == ours or "Perl" in perl)
    assert "25 trials" in sweep["title"] and "9 articles (8 different)" in sweep["title"]
    assert float(re.search(r"relative (\S+)", exact["timings"][0]["note"])[1]) < 2e-5
    assert "approximation" in one_pass["timings"][0]["name"]
    assert len(training["timings"]) == 2


def test_our_beam_search_writes_what_transformers_does(workspace, monkeypatch):
    monkeypatch.setattr(contest, "ProcessPoolExecutor", lambda *_: ThreadPoolExecutor(1))
    monkeypatch.setattr(decoding, "SIZES", {"a toy": (Stack(2, 32, 16, 2), 50, 7, 6)})
    [comparison] = measured(workspace, "beam", "size.tokens=9")
    assert comparison["timings"][1]["note"] == "the same text as ours for 6 of 6 articles"


def _product_flops(x, weight, *_, **__):
    return 2 * math.prod(x) * weight[0]


@pytest.mark.parametrize("onednn", [False, True])
def test_the_count_of_operations_is_pytorchs(
    authors_checkpoint, authors_values, monkeypatch, onednn
):
    """On any processor: PyTorch's counter must be taught the products that go to oneDNN."""
    if onednn and not hasattr(torch.ops.mkldnn, "_linear_pointwise"):
        pytest.skip("no oneDNN")
    monkeypatch.setattr(layers, "PREFERS_ONEDNN", onednn)
    taught = {torch.ops.mkldnn._linear_pointwise: _product_flops} if onednn else {}
    counter = FlopCounterMode(display=False, custom_mapping=taught)
    model, _ = load_checkpoint(authors_checkpoint)
    document = stored(authors_values["over_512_tokens"])
    with torch.no_grad(), sdpa_kernel(SDPBackend.MATH), counter:
        document_evidence(model, document, MASK, masked=True)
    assert any(op in taught for op in counter.get_flop_counts()["Global"]) == onednn
    expected = pytest.approx(counter.get_total_flops(), rel=0.01)
    assert networks._flops(model.architecture, document) == expected


def test_the_fiction_benchmarks_run(workspace, monkeypatch):
    monkeypatch.setattr(contest, "ProcessPoolExecutor", lambda *_: ThreadPoolExecutor(1))
    textrank, long_story = measured(workspace, "textrank", "long_story")
    assert [each["name"] for each in textrank["timings"] if each["seconds"]] == ["Ours", "sumy"]
    assert len([each for each in long_story["timings"] if each["peak_bytes"]]) == 8


def test_summarize_is_measured_on_an_article_a_batch_and_a_book(workspace, monkeypatch):
    monkeypatch.setattr(contest, "ProcessPoolExecutor", lambda *_: ThreadPoolExecutor(1))
    [comparison] = measured(workspace, "summarize", "size.articles=12", "size.book=3000")
    _, batch, book = comparison["timings"]
    assert batch["name"] == "12 articles" and "articles a second" in batch["note"]
    assert re.fullmatch(r"A book of 3,\d\d\d words", book["name"])


def test_table2_is_run_by_the_released_tree_itself(workspace, tmp_path):
    """That tree is a stand-in here, whose figures no run of ours would give."""
    (profiles := tmp_path / "experiments" / "profiles").mkdir(parents=True)
    (profiles / "quick.yaml").write_text("{settings: {}, bundled: {}}")
    row = {"id": "msp", "label": "MSP", "split": "test", "rouge1": 1, "rouge2": 2, "rougeL": 3}
    results = json.dumps({"timings": {"model": 7}, "rows": [row]})
    (tmp_path / "experiments" / "__init__.py").touch()
    (tmp_path / "experiments" / "run.py").write_text(
        "import pathlib, sys\n"
        "(folder := pathlib.Path(sys.argv[-1].removeprefix('output='), 'table2')).mkdir()\n"
        f"(folder / 'results.json').write_text({results!r})"
    )
    [comparison] = measured(workspace, "table2", "rows=lead3", f"released={tmp_path}")
    theirs, ours = (each["note"] for each in comparison["timings"])
    assert "model 7 s" in theirs and "MSP on test: ROUGE-1/2/L 1.00/2.00/3.00" in theirs
    workspace.ok("run", "table2", "rows=lead3")
    for (_, split), scores in workspace.figures().items():
        assert "LEAD-3 on {}: ROUGE-1/2/L {:.2f}/{:.2f}/{:.2f}".format(split, *scores) in ours
    assert "Give a checkout" in workspace.refusal("benchmark", "small", "released=absent")


def test_the_small_model_is_timed_idle_and_busy_even_without_the_release(workspace, monkeypatch):
    monkeypatch.setattr(release, "COMMIT", "0" * 40)
    for comparison in measured(workspace, "small", "size.steps=2"):
        idle, busy, released = comparison["timings"]
        assert f"{busy['seconds'] / idle['seconds']:.2f} times as slow" in busy["note"]
        assert released["seconds"] is None and "released=PATH" in released["note"]
