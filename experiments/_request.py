"""What a user typed, laid over a profile."""

import shlex
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Generic, Self, TypeVar, get_args, get_type_hints

import yaml

from datamodules._subwords import HASHING
from experiments._overrides import apply, flatten, parse_pairs, suggestion
from experiments._settings import Settings
from stas_core import UserError

_PROFILES = Path(__file__).parent / "profiles"
S = TypeVar("S", bound=Settings)
_resolved: dict[tuple[type, str], Any] = {}  # OmegaConf is slow, and rows ask for the same again


@dataclass(frozen=True)
class Request(Generic[S]):
    """Later layers win: the profile, its part for the corpus, `implied`, `typed`, a row's own."""

    schema: type[S]
    typed: dict[str, Any]
    implied: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, schema: type[S], pairs: Iterable[str]) -> "Request[S]":
        request = cls(schema, parse_pairs(schema, pairs))
        request.settings()
        return request

    def implying(self, values: Mapping[str, Any]) -> Self:
        return replace(self, implied={**self.implied, **values})

    def settings(self, overrides: Mapping[str, Any] | None = None) -> S:
        chosen = {**self.implied, **self.typed, **(overrides or {})}
        profile = _profile(str(chosen.get("profile", Settings.profile)))
        layers = [profile["settings"], profile.get(str(chosen.get("dataset")), {})]
        if chosen.get("data.bundled"):
            layers.append(profile.get("bundled", {}))
        if chosen.get("model.encoder") == HASHING:
            layers.append(profile.get(HASHING, {}))
        values = {key: value for layer in [*layers, chosen] for key, value in layer.items()}
        key = (self.schema, repr(sorted(values.items())))
        if key not in _resolved:
            settings = apply(self.schema, values)
            _check(settings)
            _resolved[key] = settings
        return deepcopy(_resolved[key])

    def command(self, name: str, *operands: str, **changes: Any) -> str:
        """The command `name` with the typed settings. A change of None leaves that one out."""
        values = self.typed | changes
        pairs = [f"{key}={as_typed(value)}" for key, value in values.items() if value is not None]
        nulls = [f"{key}=null" for key in values if values[key] is None and key not in changes]
        return shlex.join(["python", "-m", f"experiments.{name}", *operands, *pairs, *nulls])


def as_typed(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(as_typed, value))
    if value is None:
        return "null"
    return str(value).lower() if isinstance(value, bool) else str(value)


@cache
def _profile(name: str) -> dict[str, dict[str, Any]]:
    names = get_args(get_type_hints(Settings)["profile"])
    if name not in names:
        hint = suggestion(name, names) or f" Give {' or '.join(names)}."
        raise UserError(f"there is no profile '{name}'.{hint}")
    content = yaml.safe_load((_PROFILES / f"{name}.yaml").read_bytes())
    parts = dict(_profile(content.pop("extends"))) if "extends" in content else {}
    return parts | {key: parts.get(key, {}) | flatten(part) for key, part in content.items()}


def _check(settings: Settings) -> None:
    model, pacsum = settings.model, settings.pacsum
    refusals = {
        "splits must name validation, test or both, as in splits=validation,test.": (
            not settings.splits or not set(settings.splits) <= {"validation", "test"}
        ),
        "loss.vector needs a frozen encoder's vectors. Set loss.vector=0 or model.frozen=true.": (
            settings.loss.vector > 0 and not model.frozen
        ),
        "model.encoder=hashing has no weights to fine-tune. Set model.frozen=true.": (
            model.encoder == HASHING and not model.frozen
        ),
        "hashing has no weights for PacSum to fine-tune. Set pacsum.frozen=true.": (
            HASHING in (pacsum.bert, pacsum.roberta) and not pacsum.frozen
        ),
        "a sentence and its two markers must fit in model.document_tokens. Raise that, or lower "
        "model.sentence_tokens.": model.sentence_tokens + 2 > model.document_tokens,
        "several nodes need a launcher. Set trainer.launcher=srun, or trainer.num_nodes=1.": (
            settings.trainer.num_nodes > 1 and not settings.trainer.launcher
        ),
        "data.bundled=true takes the place of a corpus. Leave out its path, and dataset=nyt.": (
            settings.data.bundled
            and (settings.dataset == "nyt" or getattr(settings.data, settings.dataset))
        ),
    }
    for message, is_wrong in refusals.items():
        if is_wrong:
            raise UserError(message)
