"""The models that rows rank with: one that the settings describe, or one from a file."""

from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from datamodules.corpora.corpus import Split
from datamodules.subwords import Limits, Reader
from experiments._config.request import Request
from experiments._config.settings import Settings
from experiments._data import Data
from lightning_modules.card import HEAD_WIDTH, Card
from lightning_modules.resume_files import discard_all, discard_damaged, resume_points
from stas_core import RunError, UserError
from stas_core.console import notice
from stas_core.files import file_digest, read_json, user_path
from stas_core.store import Store

WEIGHTS, CARD, HISTORY = "model.safetensors", "card.json", "history.json"
FIXED_BY_CHECKPOINT = ("model.", "optim.", "loss.", "validate.", "trainer.max_steps", "data.train")
PAPERS_SWITCHES = {
    "model.shuffling": True,
    "model.sentence_positions": True,
    "model.restart_positions": False,
}


def encoder_place(name: str) -> str:
    """A folder's full path, or else the name as it is."""
    folder = user_path(name)
    return str(folder.resolve()) if folder.is_dir() else name


def reader_of(settings: Settings) -> Reader:
    model = settings.model
    limits = Limits(model.sentence_tokens, model.sentences, model.document_tokens)
    return Reader(encoder_place(model.encoder), model.encoder_layers, model.frozen, limits)


def training_splits(settings: Settings) -> list[Split]:
    return ["train", "validation"] if settings.validate.every else ["train"]


def finish_training(
    stage: Literal["train", "encoder"], settings: Settings, data: Data, folder: Path, **more: Any
) -> None:
    """From the last resume point in `folder`, if it has one."""
    from experiments._networks.launch import run_on_devices

    discard_damaged(folder)
    if not (folder / CARD).exists():  # written last
        run_on_devices(stage, settings, data, folder, **more)
    if not (folder / CARD).exists():
        what = "model" if stage == "train" else "encoder"
        raise RunError(f"the training wrote no {what} in {folder}. Check trainer.launcher.")
    discard_all(folder)


class TrainedModel:
    """Trained when first needed, and then shared by every row and table that describes it."""

    heads = None

    def __init__(self, settings: Settings, data: Data) -> None:
        self.settings, self.data, self.reader = settings, data, reader_of(settings)
        self.inputs = data.inputs("train", self.reader)
        self.validation_inputs = None
        validation = None
        if settings.validate.every:
            at_most = settings.validate.documents
            self.validation_inputs = data.inputs("validation", self.reader, at_most=at_most)
            validation = asdict(settings.validate) | {
                "documents": self.validation_inputs.fingerprint
            }
        trainer, loss = settings.trainer, settings.loss
        self.entry = data.store.entry(
            "model",
            version=1,
            inputs=self.inputs.fingerprint,
            model=asdict(settings.model) | {"encoder": None},  # the inputs stand for the encoder
            loss=asdict(loss if settings.model.shuffling else replace(loss, shuffling=0.0)),
            optim=asdict(settings.optim),
            batches=[trainer.max_steps, trainer.batch_size, trainer.micro_batch_size],
            precision=trainer.precision,
            validation=validation,
            seed=settings.seed,
        )

    @property
    def name(self) -> str:
        model = self.settings.model
        variant = "MSP+SS" if model.shuffling else "MSP"
        if not model.sentence_positions:
            variant += " (a)"
        if model.restart_positions:
            variant += " (b)"
        return f"{variant}, seed {self.settings.seed}"

    def is_ready(self) -> bool:
        return self.entry.is_ready()

    def steps_done(self) -> int:
        """How far an interrupted training got."""
        return max(resume_points(self.entry.partial_path), default=0)

    @property
    def path(self) -> Path:
        return self.entry.ensure(self._train, resumable=True) / WEIGHTS

    @property
    def identity(self) -> dict[str, Any]:
        return {"weights": self.entry.digest(self.path.name)}

    @property
    def card(self) -> Card:
        return Card.from_json(read_json(self.path.with_name(CARD)))

    def _train(self, folder: Path) -> None:
        for inputs in filter(None, [self.inputs, self.validation_inputs]):
            inputs.open()
        finish_training("train", self.settings, self.data, folder)


class UntrainedModel(TrainedModel):
    """The weights that the same training would start from."""

    def __init__(self, settings: Settings, data: Data) -> None:
        super().__init__(settings, data)
        recipe = {key: self.entry.recipe[key] for key in ("version", "inputs", "model", "seed")}
        self.entry = data.store.entry("untrained", vector_head=settings.loss.vector > 0, **recipe)

    @property
    def name(self) -> str:
        return f"untrained {super().name}"

    def _train(self, folder: Path) -> None:
        from experiments._networks.training import save_untrained

        save_untrained(self, self.data, folder)


class GivenModel:
    """`checkpoint=FILE`: ours or the authors'."""

    name = "the checkpoint"

    def __init__(self, request: Request[Any], store: Store) -> None:
        settings = request.settings()
        self.path, self.heads, self._store = checkpoint_path(settings), settings.model.heads, store
        self.identity = {"weights": file_digest(self.path), "heads": self.heads}
        self.reader = checkpoint_reader(request, self.card)

    def is_ready(self) -> bool:
        return True

    @cached_property
    def card(self) -> Card:
        def read() -> dict[str, Any]:
            from lightning_modules.checkpoint import load_checkpoint

            return load_checkpoint(self.path, self.heads)[1].to_json()

        return Card.from_json(self._store.entry("card", version=1, **self.identity).value(read))


Model = TrainedModel | GivenModel


def checkpoint_path(settings: Settings) -> Path:
    path = user_path(settings.checkpoint or "")
    if not path.is_file():
        raise UserError(
            f"checkpoint={settings.checkpoint} is {'a folder' if path.is_dir() else 'not there'}. "
            "Give the file that `python -m experiments.train` printed, or one of the authors'."
        )
    return path


def checkpoint_reader(request: Request[Any], card: Card) -> Reader:
    """A checkpoint decides how it reads. A user may only say where a copy of its encoder is."""
    stack = card.architecture.sentence_encoder
    is_theirs = card.training.get("source") == "fairseq"
    if is_theirs and stack.width % HEAD_WIDTH and request.typed.get("model.heads") is None:
        notice(
            f"The checkpoint does not record its encoders' heads. Taking {stack.heads}, as its "
            "decoders have; model.heads overrides that."
        )
    fixed = [key for key in request.typed if key.startswith(FIXED_BY_CHECKPOINT)]
    if ignored := sorted(set(fixed) - {"model.heads", "model.encoder"}):
        notice(f"The checkpoint is used as it is, whatever {', '.join(ignored)} may say.")
    if request.typed.get("model.encoder", card.reader.encoder) == card.reader.encoder:
        return card.reader
    encoder = encoder_place(request.settings().model.encoder)
    if not Path(encoder).is_dir():
        raise UserError(
            f"the checkpoint's encoder is '{card.reader.encoder}', not '{encoder}'. "
            "Leave model.encoder out, or give a folder that holds a copy of that encoder."
        )
    return replace(card.reader, encoder=encoder)
