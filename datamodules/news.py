"""The LightningDataModule for CNN/DailyMail and the New York Times, in any of their layouts."""

from typing import Any

from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader

from datamodules.batches import MicroBatch
from datamodules.inputs import ModelInputs
from datamodules.masking import Schedule, ScheduledBatches


class NewsDataModule(LightningDataModule):
    """Masked and shuffled training articles. The whole training is one pass of its loader."""

    def __init__(self, inputs: ModelInputs, schedule: Schedule, workers: int = 0) -> None:
        super().__init__()
        self.inputs, self.schedule, self.workers = inputs, schedule, workers
        self.first_update = 0

    def prepare_data(self) -> None:
        self.inputs.open()

    def train_dataloader(self) -> DataLoader[MicroBatch]:
        trainer = self.trainer
        rank, devices = (trainer.global_rank, trainer.world_size) if trainer else (0, 1)
        return DataLoader(
            ScheduledBatches(self.inputs.open(), self.schedule, self.first_update, rank, devices),
            batch_size=None,
            collate_fn=_unchanged,
            num_workers=self.workers,
            pin_memory=trainer is not None and trainer.strategy.root_device.type == "cuda",
        )

    def state_dict(self) -> dict[str, Any]:
        return {"first_update": self.trainer.global_step if self.trainer else self.first_update}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.first_update = state_dict["first_update"]


def _unchanged(batch: Any) -> Any:
    return batch
