"""A corpus and encoders that need no download, and cost as much to run as the real ones."""

import json
import random
from pathlib import Path
from typing import Any

from datamodules.corpora.corpus import SPLITS
from datamodules.corpora.layouts import bundled_sample
from datamodules.vocabularies import CLS, PAD, SEP, SPECIALS, UNKNOWN

# Each one's kind, and what its configuration changes in BERT-base's.
ENCODERS: dict[str, tuple[str, dict[str, Any]]] = {
    "google-bert/bert-base-uncased": ("bert", {}),
    "FacebookAI/roberta-base": ("roberta", {"vocab_size": 50265, "max_position_embeddings": 514}),
    "distilbert/distilroberta-base": (
        "roberta",
        {"vocab_size": 50265, "max_position_embeddings": 514, "num_hidden_layers": 6},
    ),
    "sentence-transformers/all-MiniLM-L6-v2": (
        "bert",
        {"hidden_size": 384, "intermediate_size": 1536, "num_hidden_layers": 6},
    ),
}
ARTICLES, _SENTENCES, _HIGHLIGHTS = 128, 32, 4  # an article is about as long as CNN/DailyMail's


def write_corpus(folder: Path) -> None:
    """Each sentence joins two of the bundled sample's, which makes it as long as a real one."""
    rng, clauses = random.Random(0), _clauses()

    def article() -> dict[str, str]:
        pairs = [rng.sample(clauses, 2) for _ in range(_SENTENCES)]
        return {
            "text": " ".join(f"{first}, and {second}." for first, second in pairs),
            "summary": "\n".join(f"{first}." for first, _ in rng.sample(pairs, _HIGHLIGHTS)),
        }

    folder.mkdir()
    lines = (json.dumps(article()) + "\n" for _ in range(ARTICLES))
    (folder / "train.jsonl").write_text("".join(lines))


def write_encoder(name: str, folder: Path) -> None:
    """With that encoder's sizes, random weights, and a subword for each word of the corpus."""
    import torch
    import transformers
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers

    transformers.logging.disable_progress_bar()
    kind, sizes = ENCODERS[name]
    config = transformers.AutoConfig.for_model(kind, **sizes)
    splitter = pre_tokenizers.BertPreTokenizer()
    words = {word for word, _ in splitter.pre_tokenize_str(" ".join([*_clauses(), ", and ."]))}
    tokens = [*SPECIALS, "[MASK]", *sorted(words)]
    tokens += [f"spare{i}" for i in range(config.vocab_size - len(tokens))]
    ids = {token: i for i, token in enumerate(tokens)}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token=SPECIALS[UNKNOWN]))
    tokenizer.pre_tokenizer, tokenizer.decoder = splitter, decoders.WordPiece()
    roles = {"pad_token": PAD, "unk_token": UNKNOWN, "cls_token": CLS, "sep_token": SEP}
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        mask_token="[MASK]",
        **{k: SPECIALS[i] for k, i in roles.items()},
    ).save_pretrained(folder)
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)


def _clauses() -> list[str]:
    articles = (article for split in SPLITS for article in bundled_sample().articles(split))
    sentences = (each for article in articles for each in article.text.split(". "))
    return [each for each in sentences if not set(each) & set('."?!')]
