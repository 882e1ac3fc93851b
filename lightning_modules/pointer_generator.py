"""PTR-GEN (See et al. 2017), which writes each word of a summary or copies it from the article."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from datamodules.examples import Examples
from datamodules.sample import Sample
from datamodules.vocabularies import STOP, Words, as_sentences, with_stops, words_of
from lightning_modules.nn.beam import beam_search
from lightning_modules.nn.pointer_generator import Network, Source, Terms
from lightning_modules.nn.transformer import padded
from lightning_modules.recipes import Count, Fraction, Rate, Vocabulary
from lightning_modules.rival import Rival, read_only, scheduled, steady, with_decay
from stas_core import Document

_ACCUMULATOR = 0.1  # Adagrad's first sum of squares


class Copying(Rival):
    """A system whose summaries a pointer-generator writes, from lower-cased words."""

    network: Network

    def gather(self, sample: Sample) -> dict[str, Any]:
        return {"words": self.commonest_words(sample, lower=True)}

    def new_network(self) -> Network:
        names = ("vocabulary", "word_width", "width", "word_deviation")
        self.words = Words(self.inventory["words"], self.hparams["vocabulary"])
        return Network(*(self.hparams[name] for name in names))

    def opening(self, document: Document, words: int) -> list[str]:
        return words_of(document.sentences[:words], lower=True)[:words]

    def source(self, texts: Sequence[Sequence[str]]) -> tuple[Source, list[list[str]]]:
        """And each text's unknown words, which it can still be asked to copy."""
        own = [self.words.unknown(text) for text in texts]
        ids = [self.words.encode(*pair) or [STOP] for pair in zip(texts, own, strict=True)]
        return Source(*padded(ids, self.device)), own

    def forced(
        self,
        network: Network,
        sources: Sequence[Sequence[str]],
        targets: Sequence[Sequence[str]],
        length: int,
        covers: bool = True,
    ) -> Terms:
        """Each text's mean terms. A target that is cut to `length` gets no STOP."""
        source, own = self.source(sources)
        pairs = zip(targets, own, strict=True)
        ids, real = padded([[*self.words.encode(*p), STOP][:length] for p in pairs], self.device)
        terms = network(source, ids, covers=covers)
        return Terms(*((each * real).sum(1) / real.sum(1) for each in terms))

    def summarize(self, documents: Sequence[Document]) -> list[list[str]]:
        settings = self.hparams
        source, own = self.source([self.opening(d, settings["source_words"]) for d in documents])
        search = self.search(
            torch.ones(self.words.size + max(map(len, own)), dtype=torch.bool),
            penalty=lambda length: length + 1,  # the authors' mean counts START too
            banned=self.words.unwritten,
        )
        texts = beam_search(self.network.reading(source), len(documents), search, self.device)
        return [as_sentences(self.words.decode(*pair)) for pair in zip(texts, own, strict=True)]

    def unread(self, document: Document) -> str | None:
        whole = len(words_of(document.sentences, lower=True))
        return read_only(self.hparams["source_words"], whole, "words and marks")


class PointerGenerator(Copying):
    """PTR-GEN (See et al. 2017), which writes each word or copies it from the article.

    It learns from ever longer texts without coverage, and last, briefly, with it.
    """

    title, kind, recipes, supervised = "PTR-GEN", "ptr_gen", "pointer_generator.yaml", True
    published_parameters = 21_501_265
    structure = ("vocabulary", "word_width", "width")
    prediction_only = ("beam", "min_length", "max_length", "blocking")

    def __init__(
        self,
        *,
        vocabulary: Vocabulary = 50_000,
        word_width: Count = 128,
        width: Count = 256,
        word_deviation: Rate = 1e-4,  # of the first embeddings and output weights
        source_words: Count = 400,
        target_words: Count = 100,
        # Training
        optimizer: Literal["adagrad", "adam"] = "adagrad",
        lr: Rate = 0.15,
        decay: Fraction = 0.0,
        clip: Rate = 2.0,
        stages: Count = 4,  # before coverage. Stage k reads and writes k / stages of the words
        coverage_share: Fraction = 3_000 / 233_000,
        coverage_weight: Rate = 1.0,
        max_steps: Count = 233_000,
        batch_size: Count = 16,
        micro_batch_size: Count = 16,
        # Decoding
        beam: Count = 4,
        min_length: Count = 35,
        max_length: Count = 100,
        blocking: bool = False,
        **common: Any,
    ) -> None:
        super().__init__(**common)

    def build(self) -> None:
        self.network = self.new_network()

    def shares(self) -> dict[str, float]:
        stages, last = self.hparams["stages"], self.hparams["coverage_share"]
        return {str(k + 1): (1 - last) / stages for k in range(stages)} | {"coverage": last}

    def loss(self, batch: Examples) -> Tensor:
        own, covers = self.hparams, self.phase == "coverage"
        reach = 1 if covers else int(self.phase) / own["stages"]
        read, written = (max(1, round(reach * own[k])) for k in ("source_words", "target_words"))
        sources = [self.opening(document, read) for document in batch]
        targets = [words_of(with_stops(document.references[0]), lower=True) for document in batch]
        terms = self.forced(self.network, sources, targets, written, covers)
        log_p, overlap, gate = (each.mean() for each in terms)
        self.log_parts(words=-log_p, coverage=overlap, gate=gate)
        return covers * own["coverage_weight"] * overlap - log_p

    def resting(self) -> Iterable[nn.Parameter]:
        return [self.network.w] * (self.phase != "coverage")

    def configure_optimizers(self) -> Any:
        own, weights = self.hparams, self.parameters()
        optimizer = (
            torch.optim.Adagrad(weights, own["lr"], initial_accumulator_value=_ACCUMULATOR)
            if own["optimizer"] == "adagrad"
            else torch.optim.Adam(weights, own["lr"], fused=self.fuses)
        )
        return scheduled(optimizer, with_decay(steady, own["decay"], own["max_steps"]))

    def finish_update(self, optimizer: Optimizer | None, values: dict[str, float]) -> None:
        super().finish_update(optimizer, values)
        if optimizer and self.updates_done == self.first_steps()["coverage"]:
            for state in (each for each in optimizer.state.values() if "sum" in each):
                state["sum"].fill_(_ACCUMULATOR)

    def clip(self) -> None:
        nn.utils.clip_grad_norm_(self.parameters(), self.hparams["clip"])
