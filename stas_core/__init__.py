"""What the other packages exchange. Modules that start with an underscore are private."""

from stas_core._document import Document
from stas_core._errors import RunError, UserError
from stas_core._evidence import Evidence

__all__ = ["Document", "Evidence", "RunError", "UserError"]
