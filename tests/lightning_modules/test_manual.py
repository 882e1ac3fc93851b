import re
from pathlib import Path

import pytest

import datamodules
import lightning_modules

MANUAL = (Path(__file__).parents[2] / "docs" / "lightning.md").read_text()


def test_the_examples_run_and_learn():
    names = {}
    first, *others = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)
    exec(first, names)
    logged = {"test/rouge1", "test/rouge2", "test/rougeL", "test/tied"}
    assert names["figures"].keys() == logged and 10 < names["figures"]["test/rouge1"] < 100
    assert [len(str(summary).splitlines()) for summary in names["summaries"]] == [3] * 4
    for example in others:
        exec(example, names)
    assert names["trainer"].global_step == 5
    assert names["model"].hparams.scale == 0.5
    # Blind to its vectors, neither could go below ln 2 × 2/7, or ln 4!/5.
    assert names["msp_loss"] < 0.1 and names["ss_loss"] < 0.3


@pytest.mark.parametrize("package", [datamodules, lightning_modules])
def test_every_export_loads_and_is_in_the_manual(package):
    for name in package.__all__:
        assert getattr(package, name).__name__ == name and name in dir(package)
        assert re.search(rf"[`.]{name}`", MANUAL), name
