"""One LightningDataModule for each corpus. Any of them works with any task."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import torch
from pytorch_lightning import LightningDataModule, Trainer
from torch.utils.data import DataLoader

from datamodules.corpora.corpus import SPLITS, Corpus, Split
from datamodules.corpora.hub import download_cnndm
from datamodules.corpora.layouts import bundled_sample, open_corpus, open_nyt
from datamodules.fiction.corpus import download_squality
from datamodules.fiction.layouts import OwnStories, bundled_stories, open_fiction
from datamodules.fiction.stories import StoriesAsArticles, open_stories
from datamodules.own.corpus import OwnArticles
from datamodules.own.rows import Options
from datamodules.sample import Sample
from datamodules.tasks import Batches, Schedule, Task, check_whole
from datamodules.text import stanza
from datamodules.text.processor import TextRecipe
from stas_core import Document, UserError
from stas_core.document import Story
from stas_core.files import user_path
from stas_core.store import Store


class DocumentBatch(list[Document]):
    """A batch for validation, test or prediction: documents with their references."""

    rows: range  # in the split's sample
    inputs: list[Any] | None = None  # what the task has cached for each document
    held_out: Any = None  # in validation, the same rows as a training batch
    stories: list[Story] | None = None
    is_filler = False  # a repeat, which keeps devices in step and is never counted


class SummarizationDataModule(LightningDataModule):
    """The base of every DataModule. It samples a corpus, caches it and serves it.

    `task` says how documents become a model's batches, so pass `model.task`. `train`, `validation`
    and `test` are the sizes of samples that `seed` draws, and None is the whole split. With
    `bundled`, a few invented texts stand in for the corpus. A subclass writes `open_corpus`.
    """

    dataset: str  # as the commands' dataset= names it
    predicted: Split = "test"  # the split that `predict` reads

    def __init__(
        self,
        path: str | Path | None = None,
        *,
        task: Task,
        train: int | None = None,
        validation: int | None = None,
        test: int | None = None,
        seed: int = 0,
        cache: str | Path = "runs/cache",
        workers: int = 0,
        bundled: bool = False,
    ) -> None:
        """`train`, `validation` and `test` are sizes of samples, which `seed` draws. None is all.

        With `bundled`, a few invented texts stand in for the corpus.
        """
        super().__init__()
        if not isinstance(task, Task):
            raise UserError(f"task= cannot be a {type(task).__name__}. Give task=model.task.")
        if bundled and path is not None:
            raise UserError("bundled=True takes the place of a corpus. Leave out its path.")
        self._sizes: dict[Split, int | None] = dict(
            zip(SPLITS, (train, validation, test), strict=True)
        )
        for split, size in self._sizes.items():
            if size is not None:
                check_whole(split, size, 1)
        check_whole("seed", seed, 0)
        check_whole("workers", workers, 0)
        self.path = None if path is None else user_path(path)
        self.task, self.seed, self.workers, self.bundled = task, seed, workers, bundled
        self._cache = user_path(cache)
        self.allow_zero_length_dataloader_with_multiple_devices = True

    @classmethod
    def over(cls, sample: Sample, task: Task, workers: int = 0, **options: Any) -> Self:
        """Over a sample that is already open, whose own sizes and text then hold."""
        module = cls(task=task, workers=workers, **options)
        module.sample = sample if task.supervised else sample.unsupervised()
        return module

    def open_corpus(self, store: Store) -> Corpus:
        raise NotImplementedError

    @cached_property
    def sample(self) -> Sample:
        task, store = self.task, Store(self._cache)
        sample = Sample(
            self.open_corpus(store),
            store,
            sizes=self._sizes,
            seed=self.seed,
            text=TextRecipe(task.text, task.ptb),  # type: ignore[arg-type]
            skip_bylines=task.skip_bylines,
        )
        return sample if task.supervised else sample.unsupervised()

    @property
    def schedule(self) -> Schedule:
        return self.task.schedule

    def stories(self, split: Split) -> list[Story] | None:
        """In a corpus of fiction, the sampled documents with their paragraphs and tags."""
        return None

    def prepare_data(self) -> None:
        device = self.trainer.strategy.root_device.type if self.trainer else "cpu"
        if self.trainer:
            stanza.device.set(lambda: device)
        splits = (
            _splits_read(self.trainer, self.predicted)
            if self.trainer
            else filter(self._has, SPLITS)
        )
        for split in splits:
            if split != "train":
                self.sample.documents(split)
            self.task.prepare(self.sample, split, self.dataset == "fiction", device)

    def train_dataloader(self) -> "Epochs":
        batches = self.task.batches(self.sample, *self._place())
        return Epochs(batches, self.trainer, self.workers)

    def val_dataloader(self) -> Iterable[DocumentBatch]:
        return _Documents(self, "validation", *self._place(), in_step=True)

    def test_dataloader(self) -> Iterable[DocumentBatch]:
        return _Documents(self, "test", *self._place(), in_step=True)

    def predict_dataloader(self) -> Iterable[DocumentBatch]:
        return _Documents(self, self.predicted, *self._place(), in_step=False)

    def transfer_batch_to_device(
        self, batch: Any, device: torch.device, dataloader_idx: int
    ) -> Any:
        if isinstance(batch, DocumentBatch):
            batch.held_out = self.transfer_batch_to_device(batch.held_out, device, dataloader_idx)
        if isinstance(batch, list) and all(isinstance(each, Document) for each in batch):
            return batch  # Lightning would walk through every sentence, and find no tensor
        return super().transfer_batch_to_device(batch, device, dataloader_idx)

    def _has(self, split: Split) -> bool:
        return self.sample.corpus.has(split)

    def _place(self) -> tuple[int, int]:
        return (self.trainer.global_rank, self.trainer.world_size) if self.trainer else (0, 1)


class CNNDailyMailDataModule(SummarizationDataModule):
    """CNN/DailyMail, from a folder in any known layout. With no path, it is downloaded."""

    dataset = "cnndm"

    def open_corpus(self, store: Store) -> Corpus:
        if self.path is not None:
            return open_corpus(self.path)
        return bundled_sample() if self.bundled else download_cnndm(SPLITS, self._sizes["train"])


class NYTDataModule(SummarizationDataModule):
    """The New York Times corpus, from the LDC's release or a folder that was made from it."""

    dataset = "nyt"

    def open_corpus(self, store: Store) -> Corpus:
        if self.path is None:
            raise UserError(
                "the New York Times corpus is licensed, so it is neither downloaded nor bundled. "
                "Give its folder as the first argument."
            )
        return open_nyt(self.path, store)


class OwnDataModule(SummarizationDataModule):
    """Your own texts and summaries, in a file or a folder of CSV, JSON or parquet.

    It also takes `text_column`, `summary_column`, `id_column`, `split_column`, `summary_list`,
    `validation_share` and `test_share`, which are as the `data.*` settings.
    """

    dataset = "own"

    def __init__(self, path: str | Path | None = None, **options: Any) -> None:
        """It also takes the columns and shares that are `data.*` settings, such as text_column."""
        self.options = _take_options(options)
        super().__init__(path, **options)

    def open_corpus(self, store: Store) -> Corpus:
        if self.bundled:
            return bundled_sample()
        if self.path is None:
            raise UserError("OwnDataModule needs a corpus. Give its file or folder.")
        return OwnArticles(self.path, self.options, self.seed, store)


class FictionDataModule(SummarizationDataModule):
    """Stories. With no path, SQuALITY is downloaded.

    An unsupervised model learns from passages of 30 sentences, and a supervised one from whole
    stories. A summary has fewer words than `word_limit`, by default 500. It also takes the
    arguments of `OwnDataModule`.
    """

    dataset = "fiction"

    def __init__(
        self, path: str | Path | None = None, *, word_limit: int | None = None, **options: Any
    ) -> None:
        """A summary has fewer words than `word_limit`. Columns are named as in `OwnDataModule`."""
        if word_limit is None:  # the bundled stories are shorter than the paper's summaries
            word_limit = 80 if options.get("bundled") else 500
        check_whole("word_limit", word_limit, 2)
        self.options = _take_options(options)
        super().__init__(path, **options)
        self.word_limit = word_limit

    def open_corpus(self, store: Store) -> Corpus:
        if self.path is not None:
            stories = open_fiction(
                self.path, self.seed, lambda path: OwnStories(path, self.options, self.seed, store)
            )
        elif self.bundled:
            stories = bundled_stories()
        else:
            stories = download_squality(store.root / "squality")
        return StoriesAsArticles(store, stories, self.task.text)

    def stories(self, split: Split) -> list[Story]:
        sample = self.sample
        assert isinstance(sample.corpus, StoriesAsArticles)
        file = open_stories(sample.store, sample.corpus.stories, split, sample.recipe.splitter)
        sampled = {(document.id, document.sentences) for document in sample.documents(split)}
        return [s for s in file.stories() if (s.document.id, s.document.sentences) in sampled]


DATA_MODULES = {
    each.dataset: each
    for each in (CNNDailyMailDataModule, NYTDataModule, OwnDataModule, FictionDataModule)
}


def _take_options(options: dict[str, Any]) -> Options:
    return Options(**{name: options.pop(name) for name in vars(Options()) if name in options})


def _splits_read(trainer: Trainer, predicted: Split) -> list[Split]:
    if trainer.state.fn == "fit":
        return ["train", "validation"] if trainer.limit_val_batches else ["train"]
    if trainer.state.fn == "predict":
        return [predicted]
    return ["validation" if trainer.state.fn == "validate" else "test"]


# Neither loader is a DataLoader, which Lightning would divide among the devices a second time.


class Epochs:
    """The training stream. An epoch is the fewest updates that visit every example.

    It always goes on from the Trainer's next update, so a checkpoint needs no state of it.
    """

    def __init__(self, batches: Batches, trainer: Trainer | None, workers: int) -> None:
        self._batches, self._trainer, self._workers = batches, trainer, workers
        self.updates = math.ceil(batches.examples / batches.schedule.batch_size)

    def __len__(self) -> int:
        return self.updates * self._batches.accumulation

    def state_dict(self) -> dict[str, Any]:
        return {}  # with this pair of methods, Lightning knows that it can resume inside an epoch

    def load_state_dict(self, state: dict[str, Any]) -> None:
        pass

    def __iter__(self) -> Iterator[Any]:
        trainer, accumulation, done = self._trainer, self._batches.accumulation, 0
        if trainer is not None:
            if trainer.accumulate_grad_batches != accumulation:
                raise UserError(
                    f"the task's updates take {accumulation} micro-batches on each device, and the "
                    f"Trainer accumulates {trainer.accumulate_grad_batches}. Change the task's "
                    "batch_size or micro_batch_size, and let a SummarizerModule set the Trainer's "
                    "accumulate_grad_batches."
                )
            done = getattr(trainer.lightning_module, "updates_done", trainer.global_step)
        yield from DataLoader(
            self._batches,
            batch_size=None,
            sampler=range(done * accumulation, done * accumulation + len(self)),
            collate_fn=_unchanged,
            num_workers=self._workers,
            pin_memory=trainer is not None and trainer.strategy.root_device.type == "cuda",
        )


def _unchanged(batch: Any) -> Any:
    return batch


class _Documents:
    """One device's share of a split. The batches are the same on any number of devices."""

    def __init__(
        self, data: SummarizationDataModule, split: Split, rank: int, devices: int, *, in_step: bool
    ) -> None:
        """With `in_step`, fillers give every device as many batches."""
        sample, task = data.sample, data.task
        self._documents, self._stories = sample.documents(split), data.stories(split)
        self._inputs = task.inputs(sample, split, data.dataset == "fiction")
        self._held_out = task.held_out(sample) if split == "validation" else None
        self._size = min(task.batch_size, task.micro_batch_size)
        batches = math.ceil(len(self._documents) / self._size)
        if in_step:
            batches = math.ceil(batches / devices) * devices
        self._own = range(rank, batches, devices)

    def __len__(self) -> int:
        return len(self._own)

    def __iter__(self) -> Iterator[DocumentBatch]:
        for number in self._own:
            rows = range(len(self._documents))[number * self._size : (number + 1) * self._size]
            yield self._batch(rows or range(1), is_filler=not rows)

    def _batch(self, rows: range, *, is_filler: bool) -> DocumentBatch:
        batch = DocumentBatch()
        batch.rows, batch.is_filler = rows, is_filler
        if self._stories is None:
            batch += [self._documents[row] for row in rows]
        else:  # as articles, stories keep only their first summary
            batch.stories = [self._stories[row] for row in rows]
            batch += [story.document for story in batch.stories]
        if self._inputs is not None:
            batch.inputs = list(map(self._inputs, rows))
        if self._held_out is not None:
            batch.held_out = self._held_out(rows)
        return batch


LOADERS = (Epochs, _Documents)  # a Trainer can use them only through their DataModule
