"""A fitted scorer as a JSON value, which remembers the constants that it was fitted under."""

from typing import Any

from stas_core import UserError
from summarizers.fiction.constants import USES, Constants

Fitted = dict[str, Any] | None
_FORMAT = 1


def as_fitted(model: Any, name: str, constants: Constants) -> Fitted:
    used = {field: getattr(constants, field) for field in USES[name]}
    return {"format": _FORMAT, "scorer": name, "constants": used, "model": model}


def model_in(fitted: Fitted, name: str, constants: Constants) -> Any:
    if not isinstance(fitted, dict) or fitted.get("scorer") != name:
        raise UserError(f"the scorer {name} was given no model of its own. Fit it first.")
    if fitted.get("format") != _FORMAT:
        raise UserError(
            f"the model for {name} has format {fitted.get('format')}, not {_FORMAT}. Fit it again."
        )
    for field in USES[name]:
        then, now = fitted["constants"].get(field), getattr(constants, field)
        if then != now:
            raise UserError(
                f"the model for {name} was fitted with fiction.{field}={then}, not {now}. "
                "Fit it again."
            )
    return fitted["model"]
