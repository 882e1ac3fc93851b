"""One LightningModule for each trained system, over plain networks. Exports load when used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lightning_modules.base import SummarizerModule
    from lightning_modules.nn.decoders import PointerDecoder, SentenceDecoder
    from lightning_modules.pacsum import PacSum
    from lightning_modules.skipthought import SkipThought
    from lightning_modules.stas import Stas

__all__ = ["PacSum", "PointerDecoder", "SentenceDecoder", "SkipThought", "Stas", "SummarizerModule"]
_HOMES = {
    "PacSum": "pacsum",
    "PointerDecoder": "nn.decoders",
    "SentenceDecoder": "nn.decoders",
    "SkipThought": "skipthought",
    "Stas": "stas",
    "SummarizerModule": "base",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
