"""What the other packages exchange."""

from stas_core.document import Document
from stas_core.errors import RunError, UserError
from stas_core.evidence import Evidence

__all__ = ["Document", "Evidence", "RunError", "UserError"]
