"""The LightningDataModule for fiction."""

from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader

from datamodules.corpora.corpus import SPLITS, Split
from datamodules.fiction.corpus import FictionCorpus
from datamodules.fiction.stories import StoryFile, open_stories
from stas_core.document import Story
from stas_core.store import Store

_STAGES: dict[str | None, tuple[Split, ...]] = {
    "fit": ("train", "validation"),
    "validate": ("validation",),
    "test": ("test",),
}


class FictionDataModule(LightningDataModule):
    """Batches are lists of `Story`, in the corpus's order. `sizes` samples a split by `seed`."""

    def __init__(
        self,
        store: Store,
        corpus: FictionCorpus,
        text: str = "builtin",
        sizes: dict[Split, int | None] | None = None,
        seed: int = 0,
        batch_size: int = 8,
    ) -> None:
        super().__init__()
        self.store, self.corpus, self.text = store, corpus, text
        self.sizes, self.seed, self.batch_size = sizes or {}, seed, batch_size
        self._files: dict[Split, StoryFile] = {}
        self._stories: dict[Split, list[Story]] = {}

    def prepare_data(self) -> None:
        for split in filter(self.corpus.has, SPLITS):
            self._file(split)

    def setup(self, stage: str | None = None) -> None:
        for split in filter(self.corpus.has, _STAGES.get(stage, SPLITS)):
            self.stories(split)

    def stories(self, split: Split) -> list[Story]:
        if split not in self._stories:
            self._stories[split] = self._file(split).stories()
        return self._stories[split]

    def train_dataloader(self) -> DataLoader[Story]:
        return self._loader("train")

    def val_dataloader(self) -> DataLoader[Story]:
        return self._loader("validation")

    def test_dataloader(self) -> DataLoader[Story]:
        return self._loader("test")

    def transfer_batch_to_device(
        self, batch: list[Story], device: object, dataloader_idx: int
    ) -> list[Story]:
        return batch  # it holds no tensors, and Lightning would walk through every token

    def _file(self, split: Split) -> StoryFile:
        if split not in self._files:
            size = self.sizes.get(split)
            self._files[split] = open_stories(
                self.store, self.corpus, split, self.text, size, self.seed
            )
        return self._files[split]

    def _loader(self, split: Split) -> DataLoader[Story]:
        return DataLoader(self.stories(split), self.batch_size, collate_fn=list)  # type: ignore[arg-type]
