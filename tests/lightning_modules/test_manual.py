import re
from pathlib import Path

import pytest

import datamodules
import lightning_modules

DOCS = Path(__file__).parents[2] / "docs"


def examples(page):
    return re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_the_decoders_of_the_reference_learn():
    names = {}
    exec(examples("reference/python.md")[0], names)
    # Blind to its vectors, neither could go below ln 2 × 2/7, or ln 4!/5.
    assert names["msp_loss"] < 0.1 and names["ss_loss"] < 0.3


def test_the_tutorials_subclass_can_replace_stas_and_starts_without_shuffling():
    train, ramped, *_ = examples("tutorials/train-and-extend.md")
    names = {}
    exec(ramped + train.replace("Stas.", "Ramped."), names)
    logged = {"test/rouge1", "test/rouge2", "test/rougeL", "test/tied"}
    assert names["figures"].keys() == logged and names["model"].hparams.ramp == 50
    plain = {}
    exec(train.replace("max_steps=10", "max_steps=1"), plain)
    first, usual = (each["model"].history[0] for each in (names, plain))
    assert first["train/msp"] == pytest.approx(usual["train/msp"])
    assert first["train/loss"] < usual["train/loss"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("package", [datamodules, lightning_modules])
def test_every_export_loads(package):
    for name in package.__all__:
        assert getattr(package, name).__name__ == name and name in dir(package)
