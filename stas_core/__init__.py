"""What the other packages exchange."""

from typing import TYPE_CHECKING, Any

from stas_core.document import Document
from stas_core.errors import RunError, UserError

if TYPE_CHECKING:
    from stas_core.evidence import Evidence

__all__ = ["Document", "Evidence", "RunError", "UserError"]


def __getattr__(name: str) -> Any:
    if name != "Evidence":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from stas_core.evidence import Evidence  # which loads NumPy

    return Evidence
