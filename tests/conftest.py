import json
import os
import re
from pathlib import Path

import pytest
from hypothesis import settings

# Tests run side by side, and equal weights need an equal thread count in every process.
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Real corpora and outside values, which are kept beside the checkout and never in it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{folder} is absent")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _private_wandb_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("CACHE_DIR", "CONFIG_DIR", "DATA_DIR"):
            patch.setenv(f"WANDB_{name}", str(tmp_path_factory.mktemp("wandb")))
        patch.delenv("WANDB_API_KEY", raising=False)
        patch.setenv("NETRC", os.devnull)
        yield


@pytest.fixture(scope="session")
def authors_checkpoint(shared_data):
    return shared_data / "stas-parity" / "tiny_checkpoint.pt"


@pytest.fixture(scope="session")
def authors_values(shared_data):
    """What the authors' code computes from that checkpoint, by document."""
    expected = json.loads((shared_data / "stas-parity" / "expected.json").read_bytes())
    return {document["name"]: document for document in expected["documents"]}


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A folder with a random two-layer BERT, whose words are the bundled sample's."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    from datamodules.corpora.layouts import bundled_sample

    text = " ".join(article.text for article in bundled_sample().articles("train")).lower()
    words = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *sorted(set(re.findall(r"\w+|\S", text))),
    ]
    folder = tmp_path_factory.mktemp("bert")
    BertTokenizer(vocab={word: i for i, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = BertConfig(vocab_size=len(words), intermediate_size=32, initializer_range=0.2, **sizes)
    BertModel(config).save_pretrained(folder)
    return folder
