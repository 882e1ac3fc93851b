"""Corpora to documents to batches. Only these exports load torch, and only when they are used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from datamodules.modules import (
        CNNDailyMailDataModule,
        FictionDataModule,
        NYTDataModule,
        OwnDataModule,
        SummarizationDataModule,
    )
    from datamodules.tasks import DocumentTask, Task

__all__ = [
    "CNNDailyMailDataModule",
    "DocumentTask",
    "FictionDataModule",
    "NYTDataModule",
    "OwnDataModule",
    "SummarizationDataModule",
    "Task",
]
_HOMES = {
    "CNNDailyMailDataModule": "modules",
    "DocumentTask": "tasks",
    "FictionDataModule": "modules",
    "NYTDataModule": "modules",
    "OwnDataModule": "modules",
    "SummarizationDataModule": "modules",
    "Task": "tasks",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
