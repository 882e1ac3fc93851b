"""REFRESH (Narayan et al. 2018): a sentence ranker that is rewarded with ROUGE."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from typing import Annotated, Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.examples import Annotator, Examples, ExampleTask
from datamodules.sample import Sample
from datamodules.vocabularies import PAD, SPECIALS, UNKNOWN, Words, words_of
from evaluation.oracle import best_extracts
from lightning_modules.builtin import padded_scores
from lightning_modules.nn.layers import Packing
from lightning_modules.nn.recurrent import run_lstm
from lightning_modules.nn.transformer import padded
from lightning_modules.recipes import Count, Fraction, Rate, Vocabulary
from lightning_modules.rival import Departure, Rival, read_only, scheduled, steady, with_decay
from stas_core import Document, UserError
from stas_core.files import file_digest, user_path
from summarizers.selection import Selection, Selector

_VECTORS = "Give word2vec's text format: a word and its numbers on each line."


class RefreshNetwork(nn.Module):
    def __init__(
        self, words: int, word_width: int, filters: int, channels: int, width: int
    ) -> None:
        super().__init__()
        self.words = nn.Embedding(words, word_width, PAD)
        self.unknown = nn.Parameter(torch.zeros(word_width))  # trained even if the rest are frozen
        self.filters = nn.ModuleList(nn.Conv1d(word_width, channels, k + 1) for k in range(filters))
        self.encoder, self.extractor = (
            nn.LSTM(filters * channels, width, batch_first=True) for _ in range(2)
        )
        self.output = nn.Linear(width, 2)

    def sentence_vectors(self, ids: Tensor, real: Tensor) -> Tensor:
        """A filter starts at each real word, and may reach past the last one."""
        x = torch.where((ids == UNKNOWN)[..., None], self.unknown, self.words(ids))
        x, pooled = F.pad(x.mT, (0, len(self.filters) - 1)), []  # [sentences, word width, T]
        for conv in self.filters:
            top = (conv(x)[..., : ids.shape[1]].relu() * real[:, None]).amax(2, keepdim=True)
            pooled.append(F.local_response_norm(top.float(), 9, alpha=1e-3)[..., 0])
        return torch.cat(pooled, 1)

    def forward(self, ids: Tensor, real: Tensor, sentences: Packing) -> Tensor:
        """The logits of leaving and of taking each sentence, [sentences, 2]."""
        x = self.sentence_vectors(ids, real)
        mirrored = sentences.spread(sentences.starts + sentences.lengths - 1) - sentences.position
        _, document = run_lstm(self.encoder, sentences.pad(x[mirrored]), sentences.lengths)
        states, _ = run_lstm(self.extractor, sentences.pad(x), sentences.lengths, document)
        return self.output(sentences.pack(states)).float()


class Refresh(Rival):
    """REFRESH (Narayan et al. 2018), which learns from extracts weighted by their ROUGE."""

    title, kind, recipes, supervised = "REFRESH", "refresh", "refresh.yaml", True
    departure = Departure(
        "one model", "the published figure comes from two models, one for each newspaper"
    )
    structure = ("vocabulary", "word_vectors", "word_width", "filters", "channels", "width")
    prediction_only = ("picks", "blocking")

    def __init__(
        self,
        *,
        vocabulary: Vocabulary = 200_000,
        word_vectors: str | None = None,  # a file. Its vectors are frozen
        word_width: Count = 200,
        filters: Count = 7,  # the widest, in words
        channels: Count = 50,
        width: Count = 600,
        sentences: Count = 110,
        sentence_words: Count = 100,
        # The extracts that are rewarded
        pool: Annotated[int, (2, 16)] = 10,
        largest_extract: Annotated[int, (2, 6)] = 4,
        extracts: Count = 15,
        # Training
        lr: Rate = 1e-3,
        decay: Fraction = 0.0,
        clip: Rate = 5.0,
        max_steps: Count = 100_500,  # 7 passes over CNN/DailyMail
        batch_size: Count = 20,
        micro_batch_size: Count = 20,
        # Selection
        picks: Count = 4,
        blocking: bool = False,
        **common: Any,
    ) -> None:
        super().__init__(**common)

    @classmethod
    def input_files(cls, values: Mapping[str, Any]) -> str | None:
        return values["word_vectors"] and file_digest(_vectors_file(values["word_vectors"]))

    @property
    def task(self) -> ExampleTask:
        own = {k: self.hparams[k] for k in ("sentences", "pool", "largest_extract", "extracts")}
        annotator = Annotator(
            {"version": 1, "labels": "extracts", **own},
            "Scoring extracts",
            partial(_extracts, **own),
        )
        return ExampleTask(annotator, **self.task_options)

    def gather(self, sample: Sample) -> dict[str, Any]:
        if self.hparams["word_vectors"]:
            return {"words": [word for word, _ in self._vectors()]}
        return {"words": self.commonest_words(sample, lower=False)}

    def build(self) -> None:
        self.words = Words(self.inventory["words"], self.hparams["vocabulary"])
        sizes = (self.hparams[name] for name in self.structure if name != "word_vectors")
        self.network = RefreshNetwork(*sizes)
        self.network.words.requires_grad_(not self.hparams["word_vectors"])

    def start_weights(self) -> None:
        table = self.network.words.weight.detach()
        table *= self.hparams["word_width"] ** -0.5
        for row, (_, vector) in enumerate(self._vectors(), len(SPECIALS)):
            table[row] = torch.from_numpy(vector)

    def loss(self, batch: Examples) -> Tensor:
        logits, sentences = self._logits(batch)
        labels, rewards = torch.zeros(len(logits), dtype=torch.long), []
        for first, extracts in zip(sentences.starts.tolist(), batch.extras, strict=True):
            picks, reward = extracts[int(torch.randint(len(extracts), ()))]
            labels[[first + pick for pick in picks]] = 1
            rewards.append(reward)
        weights = sentences.spread(logits.new_tensor(rewards))
        terms = F.cross_entropy(logits, labels.to(self.device), reduction="none")
        return (weights * terms).sum() / len(batch)

    def configure_optimizers(self) -> Any:
        own = self.hparams
        trained = [each for each in self.parameters() if each.requires_grad]
        optimizer = torch.optim.Adam(trained, own["lr"], fused=self.fuses)
        return scheduled(optimizer, with_decay(steady, own["decay"], own["max_steps"]))

    def clip(self) -> None:
        for parameter in (each for each in self.parameters() if each.grad is not None):
            nn.utils.clip_grad_norm_(parameter, self.hparams["clip"])

    def summarize(self, documents: Sequence[Document]) -> list[np.ndarray]:
        logits, sentences = self._logits(documents)
        scores = logits.cpu().double().softmax(1)[:, 1].split(sentences.lengths.tolist())
        return [padded_scores(own.numpy(), d) for own, d in zip(scores, documents, strict=True)]

    def select_sentences(self, document: Document, scores: np.ndarray) -> Selection:
        options = {"count": self.hparams["picks"], "blocking": self.hparams["blocking"]}
        return Selector([document], [len(scores)], decimals=None, **options).select(scores[None])

    def unread(self, document: Document) -> str | None:
        return read_only(self.hparams["sentences"], len(document.sentences), "sentences")

    def _logits(self, documents: Sequence[Document]) -> tuple[Tensor, Packing]:
        read = [document.sentences[: self.hparams["sentences"]] for document in documents]
        words = (words_of([s], lower=False)[: self.hparams["sentence_words"]] for s in chain(*read))
        ids, real = padded([self.words.encode(each) or [UNKNOWN] for each in words], self.device)
        sentences = Packing(list(map(len, read)), self.device)
        return self.network(ids, real, sentences), sentences

    def _vectors(self) -> Iterable[tuple[str, np.ndarray]]:
        """The file's first, which are its commonest words."""
        if name := self.hparams["word_vectors"]:
            vectors = _read_vectors(name, self.hparams["word_width"])
            yield from islice(vectors, self.hparams["vocabulary"] - len(SPECIALS))


def _extracts(
    documents: Sequence[Document], sentences: int, pool: int, largest_extract: int, extracts: int
) -> list[Any]:
    candidates = [min(sentences, len(document.sentences)) for document in documents]
    return best_extracts(documents, candidates, pool, range(2, largest_extract + 1), extracts)


def _vectors_file(name: str) -> Any:
    if not (path := user_path(name)).is_file():
        raise UserError(f"word_vectors={name} is not a file. {_VECTORS}")
    return path


def _read_vectors(name: str, width: int) -> Iterable[tuple[str, np.ndarray]]:
    with _vectors_file(name).open(encoding="utf-8-sig", errors="replace") as file:
        lines = ((n, line.split()) for n, line in enumerate(file, 1) if line.strip())
        for number, (word, *values) in lines:
            if number == 1 and len(values) == 1 < width:  # the counts of words and of numbers
                continue
            try:
                vector = np.asarray_chkfinite(values, np.float32).reshape(width)
            except ValueError:
                raise UserError(
                    f"{name}, line {number}, is not a word and {width} numbers. {_VECTORS} "
                    "word_width is their count."
                ) from None
            yield word, vector
