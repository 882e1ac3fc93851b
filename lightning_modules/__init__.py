"""One LightningModule for each trained system, over plain networks. Exports load when used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lightning_modules.adv_rf import AdvRF
    from lightning_modules.base import SummarizerModule
    from lightning_modules.bertsum import BertSumAbs, BertSumExt
    from lightning_modules.nn.decoders import PointerDecoder, SentenceDecoder
    from lightning_modules.pacsum import PacSum
    from lightning_modules.pointer_generator import PointerGenerator
    from lightning_modules.refresh import Refresh
    from lightning_modules.skipthought import SkipThought
    from lightning_modules.stas import Stas
    from lightning_modules.ted import Ted

__all__ = [
    "AdvRF",
    "BertSumAbs",
    "BertSumExt",
    "PacSum",
    "PointerDecoder",
    "PointerGenerator",
    "Refresh",
    "SentenceDecoder",
    "SkipThought",
    "Stas",
    "SummarizerModule",
    "Ted",
]
_HOMES = {
    "AdvRF": "adv_rf",
    "BertSumAbs": "bertsum",
    "BertSumExt": "bertsum",
    "PacSum": "pacsum",
    "PointerDecoder": "nn.decoders",
    "PointerGenerator": "pointer_generator",
    "Refresh": "refresh",
    "SentenceDecoder": "nn.decoders",
    "SkipThought": "skipthought",
    "Stas": "stas",
    "SummarizerModule": "base",
    "Ted": "ted",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
