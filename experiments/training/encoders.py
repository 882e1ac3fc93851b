"""The sentence encoders that TextRank and PacSum compare with: what they read, and training."""

import statistics
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from datamodules.corpora.corpus import Split
from datamodules.inputs import ModelInputs, TokenFile
from datamodules.subwords import (
    HASHING,
    NO_LIMIT,
    PIECES,
    Limits,
    Reader,
    encoder_place,
    load_tokenizer,
)
from experiments.config.request import Request
from experiments.config.settings import PacSumSettings, Settings, SkipThoughtSettings
from experiments.training.base import CARD, Training, save_weights
from experiments.training.costs import Cost, Probe, Stage
from experiments.training.data import Articles
from experiments.training.launch import Size
from experiments.training.stas import reader_of
from stas_core import UserError
from stas_core.files import write_json
from stas_core.store import Entry

EncoderName = Literal["bert", "roberta", "skipthought"]
_TITLES = {"bert": "PacSum's BERT", "roberta": "PacSum's RoBERTa", "skipthought": "skip-thought"}
_MOST_RESUME_POINTS = 200  # in one training: these steps are far shorter than STAS's
_CPU_ANCHORS = 2  # to time a fine-tuned encoder, which takes seconds for each
# Work above these sizes may take hours on some device.
_LONG_TRAINING = {False: 1_000, True: 50_000_000}  # anchors seen, by whether the encoder is frozen
_LONG_SKIP_THOUGHT = 10**10  # anchors × width²
_LONG_READING = {False: 1_000, True: 30_000}  # articles, by whether the encoder is a small one


class TrainedEncoder(Training):
    def __init__(self, data: Articles, encoder: EncoderName, share: float | None = None) -> None:
        super().__init__(data, share)
        settings, name = self.settings, encoder
        self.encoder, self.title = name, _TITLES[name]
        self.kind = self.section = "skipthought" if name == "skipthought" else "pacsum"
        pacsum, is_roberta = settings.pacsum, name == "roberta"
        self.recipe: PacSumSettings | SkipThoughtSettings = (
            settings.skipthought if name == "skipthought" else pacsum
        )
        self.at_most = pacsum.roberta_articles if is_roberta else "all"
        given = pacsum.roberta if is_roberta else pacsum.bert
        frozen = pacsum.frozen and name != "skipthought"
        self.reader = Reader(
            encoder_place(given),
            pacsum.roberta_layers if is_roberta and given != HASHING else None,
            frozen,
            # With STAS's limits and its encoder, the vectors are the ones that STAS caches.
            reader_of(settings).limits if frozen else Limits(PIECES, NO_LIMIT, NO_LIMIT),
        )

    @cached_property
    def inputs(self) -> ModelInputs:
        return self.data.inputs("train", self.reader, at_most=self.at_most)

    def whole_entry(self) -> Entry:
        recipe = asdict(self.recipe)
        return self.data.store.entry(
            "encoder",
            version=1,
            objective=self.section,
            inputs=self.inputs.fingerprint,  # which stand for the pre-trained encoder
            layers=self.reader.encoder_layers,
            recipe={k: v for k, v in recipe.items() if not k.startswith(("bert", "roberta"))},
            precision=self.settings.trainer.precision,
            seed=self.settings.seed,
        )

    @property
    def length(self) -> int:
        return self.recipe.steps

    @property
    def size(self) -> Size:
        is_gru = self.encoder == "skipthought"
        is_small = self.settings.skipthought.width <= 512 if is_gru else self.reader.frozen
        return "small" if is_small else "large"

    @property
    def resume_every(self) -> int | None:
        every = super().resume_every
        return every and max(every, self.length // _MOST_RESUME_POINTS)

    @property
    def name(self) -> str:
        return f"{self.title}, seed {self.settings.seed}"

    @property
    def variant(self) -> str:
        return f"{self.title} [{self.label}]"

    @property
    def label(self) -> str:
        """Words for a row's label."""
        reader = self.reader
        if self.encoder == "skipthought":
            return f"{self.settings.skipthought.width}-wide GRU"
        if reader.encoder == HASHING:
            return "hashed words"
        name, layers = Path(reader.encoder).name, reader.encoder_layers
        if reader.frozen:
            name = f"frozen {name}"
        if not layers:
            return name
        return f"1 layer of {name}" if layers == 1 else f"{layers} layers of {name}"

    @property
    def is_published(self) -> bool:
        """Never for skip-thought, whose published encoder learned from books."""
        name, settings = self.encoder, self.settings
        paper = Request(Settings, {"profile": "paper"}).settings.pacsum
        other = "bert" if name == "roberta" else "roberta"
        ignored = [key for key in vars(paper) if key.startswith((other, "micro_batch_size"))]
        recipe = replace(settings.pacsum, **{key: getattr(paper, key) for key in ignored})
        return name != "skipthought" and recipe == paper and settings.data.train == "all"

    def arguments(self) -> dict[str, Any]:
        return {"encoder": self.encoder}

    def facts(self) -> dict[str, Any]:
        card = {key: value for key, value in self.stored_card().items() if key != "format"}
        labels = {"name": self.label, "encoder": self.label, "published": self.is_published}
        return {"kind": "similarity", **labels, **card, "weights": self.weights}

    def caveats(self, module: Any) -> dict[str, Any]:
        return {"kind": "similarity", "published": self.is_published}

    @contextmanager
    def naming_its_settings(self) -> Iterator[None]:
        """The loaders' remedies name the settings of STAS's encoder, and these have their own."""
        key = "pacsum.roberta" if self.encoder == "roberta" else "pacsum.bert"
        try:
            yield
        except UserError as error:
            message = str(error).replace("model.encoder", key)
            raise UserError(message.replace("model.frozen", "pacsum.frozen")) from None

    def open_inputs(self) -> None:
        with self.naming_its_settings():
            self.inputs.open()

    def set_up(self) -> tuple[Any, Any]:
        module = self._module()
        with self.naming_its_settings():
            self.inputs.open()
            module.initialise(self.data.sample)
        return module, self.data.module(module.task)

    def blank_encoder(self, documents: TokenFile) -> Any:
        """For its weights to be loaded into. `documents` are any that it will read."""
        vectors, sizes = documents.vectors, asdict(self.recipe)
        with self.naming_its_settings():
            return blank_encoder(
                self.kind, self.reader, sizes, 0 if vectors is None else vectors.shape[1]
            )

    def _module(self) -> Any:
        from lightning_modules import PacSum, SkipThought

        if self.encoder == "skipthought":
            return SkipThought.from_settings(self.settings.flat())
        return PacSum.from_settings(self.settings.flat(), base=self.encoder)

    def save(self, module: Any, folder: Path) -> None:
        save_weights(module.encoder, folder)
        losses = [step["train/loss"] for step in module.history]
        card = {
            "format": 1,
            "frozen": self.reader.frozen,
            "parameters": sum(parameter.numel() for parameter in module.encoder.parameters()),
            "steps": self.steps,
            "batch_size": self.recipe.batch_size,
            "lr": self.recipe.lr,
            "articles": len(self.inputs.open_tokens()),
            **self.conditions(),
            "first_loss": losses[0],
            "last_loss": statistics.fmean(losses[-1 - len(losses) // 20 :]),  # the last twentieth's
        }
        write_json(folder / CARD, card)

    def stages(self) -> list[Stage]:
        anchors, left = self.steps * self.recipe.batch_size, self.steps - self.steps_done()
        if self.encoder == "skipthought":
            is_long = anchors * self.settings.skipthought.width**2 > _LONG_SKIP_THOUGHT
        else:
            is_long = anchors > _LONG_TRAINING[self.reader.frozen]
        label = self.stage_label(self.name)
        key = (self.encoder, repr(self.recipe), self.reader, left)  # the seeds train at one speed

        def cost(probe: Probe) -> Cost:
            return probe.rate(key, lambda: self._cost(probe, left))

        own = self.stage(self.entry, label, cost, is_long)
        return [*([] if self.is_ready() else self.input_stages(self.inputs, "train")), own]

    def input_stages(self, inputs: ModelInputs, split: Split) -> list[Stage]:
        def of_own_sample(
            measure: Callable[[Probe, Split, Reader], Cost],
        ) -> Callable[[Probe], Cost]:
            def cost(probe: Probe) -> Cost:
                whole = measure(probe, split, self.reader)
                share = probe.count(split, self._at_most(split)) / probe.count(split)
                return Cost(whole.seconds * share, whole.size * share)

            return cost

        part = (
            f"{'training articles' if split == 'train' else f'{split} openings'} for {self.title}"
        )
        stages = [self.stage(inputs.tokens, f"Tokenise {part}", of_own_sample(Probe.tokens))]
        if inputs.vectors:
            cost, is_long = of_own_sample(Probe.vectors), self.is_long_to_read(split)
            stages.append(self.stage(inputs.vectors, f"Embed {part}", cost, is_long))
        return stages

    def stage(
        self, entry: Entry, label: str, cost: Callable[[Probe], Cost], is_long: bool = False
    ) -> Stage:
        cost = self.naming_its_settings()(cost)
        return Stage(entry, label, entry.is_ready(), cost, is_long, self.size)

    def is_long_to_read(self, split: Split) -> bool:
        if self.data.corpus.is_sample:
            return False
        is_small = self.size == "small"
        articles = self.data.size(split, self._at_most(split))
        if articles is None:
            return split == "train" or not is_small
        return articles > _LONG_READING[is_small]

    def _at_most(self, split: Split) -> int | str:
        return self.at_most if split == "train" else "all"

    def _cost(self, probe: Probe, steps: int) -> Cost:
        few, real = TrainedEncoder(probe.few_of(self.data), self.encoder), self.recipe
        anchors, updates = min(real.micro_batch_size, real.batch_size), 6
        if probe.devices.accelerator == "cpu" and not self.reader.frozen:
            updates = 2
            if self.encoder != "skipthought":
                anchors = min(anchors, _CPU_ANCHORS)
        recipe = few.recipe
        recipe.steps, recipe.micro_batch_size, recipe.batch_size = updates, anchors, 2 * anchors
        module, datamodule = few.set_up()
        per_batch, per_update = probe.time_updates(module, datamodule, updates)
        on_one_device = probe.share_of_batch(real.batch_size, real.micro_batch_size)
        seconds = steps * (on_one_device * per_batch / anchors + per_update)
        cost = probe.with_resume_points(seconds, steps, _bytes(module))
        return replace(cost, size=_bytes(module.encoder))


def _bytes(network: Any) -> int:
    return sum(parameter.nbytes for parameter in network.parameters())


def blank_encoder(
    objective: str, reader: Reader, sizes: Mapping[str, Any], vector_size: int
) -> Any:
    from lightning_modules.nn.sentence_encoders import Head, PooledEncoder, SkipThoughtEncoder

    if reader.frozen:
        return Head(vector_size)
    if objective == "pacsum":
        return PooledEncoder(reader)
    words = load_tokenizer(reader.encoder).vocabulary.size
    return SkipThoughtEncoder(words, sizes["word_width"], sizes["width"])
