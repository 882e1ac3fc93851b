"""BertSumExt and BertSumAbs (Liu and Lapata 2019), which fine-tune BERT over whole articles."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import chain, groupby
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.optim import Optimizer

from datamodules.examples import Annotator, Examples, ExampleTask
from datamodules.sample import Sample
from datamodules.subwords import HASHING, Limits, Reader, load_pretrained, pretrained_identity
from datamodules.vocabularies import BREAK, CLS, SEP, START, STOP, UNKNOWN, Pieces, tidied, words_of
from evaluation.oracle import oracle
from lightning_modules.builtin import padded_scores
from lightning_modules.card import Stack
from lightning_modules.nn.beam import beam_search
from lightning_modules.nn.bert import Bert, Pooling
from lightning_modules.nn.layers import Dropout, sinusoids
from lightning_modules.nn.pretrained import describe, load_encoder
from lightning_modules.nn.transformer import Decoder, Embedding, Encoder, padded, stack_of
from lightning_modules.recipes import Count, Fraction, Rate, Vocabulary
from lightning_modules.rival import Rival, noam, read_only, scheduled, with_decay
from stas_core import Document, UserError
from summarizers.selection import Selection, Selector

BERT = "google-bert/bert-base-uncased"
_FEWEST_WORDS, _MOST_WORDS, _MOST_SENTENCES, _FEWEST_SENTENCES = 6, 200, 100, 3
_UNTRAINED, _UNTRAINED_PIECES = Stack(1, 32, 64, 2), 2000  # of the BERT that needs no download
_DROPPED = -1.0  # the score of a sentence that is too short to be read
Pieces512 = Annotated[int, (8, 512)]


class _BertSum(Rival):
    supervised = True

    @classmethod
    def caveat(cls, values: Mapping[str, Any]) -> str | None:
        name = values["encoder"]
        encoder = "an untrained BERT" if name == HASHING else name != BERT and Path(name).name
        return ", ".join(filter(None, [super().caveat(values), encoder])) or None

    @classmethod
    def input_files(cls, values: Mapping[str, Any]) -> Any:
        return pretrained_identity(values["encoder"])

    def gather(self, sample: Sample) -> dict[str, Any]:
        name, task = self.hparams["encoder"], self.task
        if name == HASHING:
            pieces = Pieces.learned(chain.from_iterable(task.texts(sample)), _UNTRAINED_PIECES)
            rows = {"tokens": Pieces(pieces).size, "positions": 512}
            return {"pieces": pieces, "stack": asdict(_UNTRAINED), **rows}
        config = load_pretrained("AutoConfig", name)
        if config.model_type != "bert":
            raise UserError(f"'{name}' is not a BERT. Give {self.title} one, such as {BERT}.")
        pieces = load_pretrained("AutoTokenizer", name).backend_tokenizer.to_str()
        if None in Pieces(pieces).specials:
            raise UserError(
                f"'{name}' lacks BERT's [unused0] to [unused2]. Give one such as {BERT}."
            )
        rows = {"tokens": config.vocab_size, "positions": config.max_position_embeddings}
        return {"pieces": pieces, "stack": asdict(describe(config, name)[0]), **rows}

    def build(self) -> None:
        own = self.inventory
        self.pieces, self.width = Pieces(own["pieces"]), own["stack"]["width"]
        stack, dropout = self.encoder_stack(), self.hparams["encoder_dropout"]
        self.bert = Bert(stack, own["tokens"], own["positions"], dropout)

    def encoder_stack(self) -> Stack:
        return Stack(**self.inventory["stack"])

    def start_weights(self) -> None:
        if (name := self.hparams["encoder"]) != HASHING:
            self.bert.copy(load_encoder(Reader(name, None, False, Limits())))

    def article(self, document: Document) -> tuple[list[int], list[list[int]]]:
        """Which sentences BERT reads, and their ids. The last one may be cut."""
        rows = _long_sentences(document) or [*range(len(document.sentences))][:_MOST_SENTENCES]
        first, last = (self.pieces.specials[each] for each in (CLS, SEP))
        room, sentences = min(self.hparams["source_pieces"], self.inventory["positions"]), []
        for row in rows:
            if room < 2:
                break
            [ids] = self.pieces.encode([" ".join(document.sentences[row].split()[:_MOST_WORDS])])
            sentences.append([first, *ids[: room - 2], last])
            room -= len(sentences[-1])
        return rows[: len(sentences)], sentences

    def unread(self, document: Document) -> str | None:
        rows, sentences = self.article(document)[0], document.sentences
        if any(map(_is_long, sentences[rows[-1] + 1 :])) or not any(map(_is_long, sentences)):
            return read_only(rows[-1] + 1, len(sentences), "sentences")
        skipped = len(sentences) - len(rows)
        return f"Very short sentences are not read: {skipped:,}." if skipped else None

    def adam(self, groups: Any, lr: float) -> Optimizer:
        return torch.optim.Adam(groups, lr, eps=1e-9, fused=self.fuses)


def _is_long(sentence: str) -> bool:
    """Punctuation counts, as it does in the authors' tokenised text."""
    return (
        len(sentence.split()) >= _FEWEST_WORDS or len(words_of([sentence], False)) >= _FEWEST_WORDS
    )


def _long_sentences(document: Document) -> list[int]:
    rows = (i for i, each in enumerate(document.sentences) if _is_long(each))
    return list(rows)[:_MOST_SENTENCES]


def _labels(documents: Sequence[Document]) -> list[list[int] | None]:
    """The oracle chooses before any sentence is dropped or cut."""
    pairs = zip(oracle(documents, sentences=3), _usable(documents), strict=True)
    return [picks if is_usable else None for picks, is_usable in pairs]


def _usable(documents: Sequence[Document]) -> list[bool | None]:
    return [len(_long_sentences(each)) >= _FEWEST_SENTENCES or None for each in documents]


class BertSumExt(_BertSum):
    """BertSumExt (Liu and Lapata 2019), which classifies each sentence with a fine-tuned BERT.

    The small recipes use three options that the paper lacks. `encoder_layers` keeps at most that
    many of the encoder's first layers. `pooling="mean"` averages a sentence's tokens, in place of
    taking its `[CLS]`. `sentence_lr` gives the layers above the encoder a rate other than `lr`.
    """

    title, kind, recipes = "BertSumExt", "bertsum_ext", "bertsum_ext.yaml"
    published_parameters = 120_512_513  # with BERT's pooler, which nothing uses
    structure = ("encoder", "encoder_layers", "pooling", "layers", "heads", "feed_forward")

    def __init__(
        self,
        *,
        encoder: str = BERT,
        encoder_layers: Count | None = None,
        pooling: Pooling = "cls",
        source_pieces: Pieces512 = 512,
        layers: Count = 2,
        heads: Count = 8,
        feed_forward: Count = 2048,
        dropout: Fraction = 0.1,
        encoder_dropout: Fraction = 0.1,
        # Training
        lr: Rate = 2e-5,  # at its peak
        sentence_lr: Rate | None = None,
        warmup: Count = 10_000,
        decay: Fraction = 0.0,
        max_steps: Count = 50_000,
        batch_size: Count = 36,
        micro_batch_size: Count = 6,
        blocking: bool = True,
        **common: Any,
    ) -> None:
        super().__init__(**common)

    @property
    def task(self) -> ExampleTask:
        annotator = Annotator({"version": 1, "labels": "oracle"}, "Labelling sentences", _labels)
        return ExampleTask(annotator, **self.task_options)

    def encoder_stack(self) -> Stack:
        whole, most = super().encoder_stack(), self.hparams["encoder_layers"]
        return replace(whole, layers=min(most, whole.layers)) if most else whole

    def check_structure(self, stored: Mapping[str, Any]) -> None:
        super().check_structure({"encoder_layers": None, "pooling": "cls", **stored})  # if older

    def build(self) -> None:
        super().build()
        own = self.hparams
        stack = stack_of(own["layers"], self.width, own["feed_forward"], own["heads"])
        self.sentences, self.output = Encoder(stack, own["dropout"]), nn.Linear(self.width, 1)
        self.sentences.layers[0].norms[0] = nn.Identity()  # BERT has just normalised
        self.drop = Dropout(own["dropout"])
        for each in chain(self.sentences.parameters(), self.output.parameters()):
            if each.dim() > 1:
                nn.init.xavier_uniform_(each)

    def logits(self, articles: Sequence[list[list[int]]]) -> tuple[Tensor, Tensor]:
        x, real = self.bert(articles, self.hparams["pooling"])  # [B, sentences, d]
        x = x + sinusoids(torch.arange(x.shape[1], device=x.device), self.width)
        return self.output(self.sentences(self.drop(x), real))[..., 0].float(), real

    def loss(self, batch: Examples) -> Tensor:
        rows, articles = zip(*map(self.article, batch), strict=True)
        pairs = zip(rows, batch.extras, strict=True)
        labels, _ = padded([[i in (own or ()) for i in read] for read, own in pairs], self.device)
        logits, real = self.logits(articles)
        terms = F.binary_cross_entropy_with_logits(logits, labels.float(), reduction="none")
        return (terms * real).sum() / len(batch)

    def configure_optimizers(self) -> Any:
        own = self.hparams
        schedule = with_decay(noam(own["warmup"]), own["decay"], own["max_steps"])
        if own["sentence_lr"] is None:
            return scheduled(self.adam(self.parameters(), own["lr"]), schedule)
        above = chain(self.sentences.parameters(), self.output.parameters())
        groups = [{"params": self.bert.parameters()}, {"params": above, "lr": own["sentence_lr"]}]
        return scheduled(self.adam(groups, own["lr"]), schedule, schedule)

    def summarize(self, documents: Sequence[Document]) -> list[np.ndarray]:
        rows, articles = zip(*map(self.article, documents), strict=True)
        outputs, chances = [], self.logits(articles)[0].cpu().double().sigmoid().numpy()
        for document, read, own in zip(documents, rows, chances, strict=True):
            scores = np.full(read[-1] + 1, _DROPPED)
            scores[read] = own[: len(read)]
            outputs.append(padded_scores(scores, document))
        return outputs

    def select_sentences(self, document: Document, scores: np.ndarray) -> Selection:
        [read] = np.where(scores != _DROPPED)
        kept = Document(document.id, tuple(document.sentences[i] for i in read))
        blocking = self.hparams["blocking"]
        selector = Selector([kept], [len(read)], blocking=blocking, decimals=None, by_score=True)
        chosen = selector.select(scores[None, read])
        return Selection(np.where(chosen.picks >= 0, read[chosen.picks], -1), chosen.tied)


class BertSumAbs(_BertSum):
    """BertSumAbs (Liu and Lapata 2019), which adds a new Transformer decoder to BERT."""

    title, kind, recipes = "BertSumAbs", "bertsum_abs", "bertsum_abs.yaml"
    structure = ("encoder", "layers", "heads", "feed_forward", "vocabulary")
    prediction_only = ("beam", "min_length", "max_length", "length_penalty", "blocking")

    def __init__(
        self,
        *,
        encoder: str = BERT,
        source_pieces: Pieces512 = 512,
        target_pieces: Annotated[int, (3, float("inf"))] = 140,
        vocabulary: Vocabulary | None = None,  # the summaries' commonest pieces. None is all BERT's
        layers: Count = 6,
        heads: Count = 8,
        feed_forward: Count = 2048,
        dropout: Fraction = 0.2,
        encoder_dropout: Fraction = 0.1,
        smoothing: Fraction = 0.1,
        # Training. The rates are the peaks
        lr: Rate = 2e-3 / 20_000**0.5,
        warmup: Count = 20_000,
        decoder_lr: Rate = 2e-3,
        decoder_warmup: Count = 10_000,
        decay: Fraction = 0.0,
        frozen_share: Fraction = 0.0,  # of the steps, before BERT starts to learn
        max_steps: Count = 200_000,
        batch_size: Count = 40,
        micro_batch_size: Count = 2,
        # Decoding
        beam: Count = 5,
        min_length: Count = 50,
        max_length: Count = 200,
        length_penalty: Annotated[float, (0, 10)] = 0.95,
        blocking: bool = True,
        **common: Any,
    ) -> None:
        super().__init__(**common)

    @property
    def task(self) -> ExampleTask:
        annotator = Annotator({"version": 1, "labels": "usable"}, "Counting sentences", _usable)
        return ExampleTask(annotator, **self.task_options)

    def gather(self, sample: Sample) -> dict[str, Any]:
        """`written` is BERT's id for each of the decoder's. The specials come first."""
        inventory, size = super().gather(sample), self.hparams["vocabulary"]
        pieces = Pieces(inventory["pieces"])
        ids: Iterable[int] = range(pieces.size)
        if size is not None:
            summaries = (each.references[0] for each in self.task.documents(sample, "train"))
            counts = Counter(
                chain.from_iterable(chain.from_iterable(map(pieces.encode, summaries)))
            )
            ids = sorted(ids, key=lambda i: -counts[i])
        return inventory | {"written": list(dict.fromkeys([*pieces.specials, *ids]))[:size]}

    def build(self) -> None:
        super().build()
        own, written = self.hparams, self.inventory["written"]
        self._own_ids = {theirs: ours for ours, theirs in enumerate(written)}
        self._starts_word = torch.tensor(self.pieces.starts_word())[written]
        stack = stack_of(own["layers"], self.width, own["feed_forward"], own["heads"])
        embedding = Embedding(len(written), self.width, self.width**0.5, 1.0)
        self.decoder = Decoder(embedding, stack, own["dropout"])

    def start_weights(self) -> None:
        super().start_weights()
        rows = self.bert.words.weight.detach()[self.inventory["written"]]
        self.decoder.embedding.weight.detach().copy_(rows)

    def shares(self) -> dict[str, float]:
        return {"frozen": self.hparams["frozen_share"], "whole": 1 - self.hparams["frozen_share"]}

    def target(self, summary: Sequence[str]) -> list[int]:
        ids = (
            [BREAK, *(self._own_ids.get(i, UNKNOWN) for i in s)]
            for s in self.pieces.encode(summary)
        )
        return [START, *list(chain(*ids))[1 : self.hparams["target_pieces"] - 1], STOP]

    def loss(self, batch: Examples) -> Tensor:
        """Summed over each summary. `finish_update` divides by the whole update's tokens."""
        with torch.set_grad_enabled(torch.is_grad_enabled() and self.phase != "frozen"):
            memory = self.bert([self.article(each)[1] for each in batch], pooling=None)
        ids, real = padded([self.target(each.references[0]) for each in batch], self.device)
        states = self.decoder.reading(*memory).read(ids[:, :-1])[real[:, 1:]]
        log_p, targets = self.decoder.logits(states).log_softmax(1), ids[:, 1:][real[:, 1:]]
        total = smoothed_divergence(log_p, targets, self.hparams["smoothing"]).sum()
        self.add_sums(torch.stack([total, total.new_tensor(len(targets))]))
        return total / (len(batch) if self._in_step == "train" else len(targets))

    def finish_update(self, optimizer: Optimizer | None, values: dict[str, float]) -> None:
        if (sums := self._open_update.sums(self.trainer.strategy)) is not None:
            values["train/loss"] = float(sums[0] / sums[1])
            gradients = [each.grad for each in self.parameters() if each.grad is not None]
            torch._foreach_mul_(gradients, self.hparams["batch_size"] / float(sums[1]))
        super().finish_update(optimizer, values)

    def resting(self) -> Iterable[nn.Parameter]:
        return self.bert.parameters() if self.phase == "frozen" else ()

    def configure_optimizers(self) -> Any:
        """One Adam with two groups, which is the same as the paper's two optimisers."""
        own, thawed = self.hparams, self.first_steps()["whole"]
        groups = [
            {"params": self.bert.parameters()},
            {"params": self.decoder.parameters(), "lr": own["decoder_lr"]},
        ]
        factors = (
            lambda done: noam(own["warmup"])(max(0, done - thawed)),
            noam(own["decoder_warmup"]),
        )
        schedules = (with_decay(each, own["decay"], own["max_steps"]) for each in factors)
        return scheduled(self.adam(groups, own["lr"]), *schedules)

    def summarize(self, documents: Sequence[Document]) -> list[list[str]]:
        own, written = self.hparams, self.inventory["written"]
        memory = self.bert([self.article(each)[1] for each in documents], pooling=None)
        search = self.search(
            self._starts_word,
            penalty=lambda length: ((5 + length) / 6) ** own["length_penalty"],
            ends="leader",
            banned=range(STOP),
        )
        texts = beam_search(self.decoder.reading(*memory), len(documents), search, self.device)
        return [
            [
                tidied(" ".join(self.pieces.decode([written[i] for i in ids])))
                for is_break, ids in groupby(text, BREAK.__eq__)
                if not is_break
            ]
            for text in texts
        ]


def smoothed_divergence(log_p: Tensor, targets: Tensor, smoothing: float) -> Tensor:
    """KL(q ‖ p) for each row. q spreads `smoothing` over all but the target and PAD, which is 0."""
    right, others = log_p.gather(1, targets[:, None])[:, 0], log_p.shape[1] - 2
    wrong = log_p[:, 1:].sum(1) - right
    shares = torch.tensor([1 - smoothing, smoothing / others])
    own = torch.xlogy(shares, shares) @ torch.tensor([1.0, others])
    return float(own) - (1 - smoothing) * right - smoothing / others * wrong
