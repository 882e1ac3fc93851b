"""What a user typed, laid over a profile."""

import shlex
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Generic, Self, TypeVar, get_args

import yaml

from datamodules.subwords import HASHING
from experiments.config.conflicts import check_together
from experiments.config.settings import FIRST_MODEL, Profile, Settings
from experiments.config.values import as_typed, build, keys, suggestion, without_passwords
from experiments.config.words import parse_pairs
from lightning_modules.recipes import recipe_parts
from stas_core import UserError
from stas_core.settings import flatten

_PROFILES = Path(__file__).parents[1] / "profiles"
_CHOOSE_LAYERS = ("profile", "data.own", "dataset", "data.bundled", "model.encoder")
S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Request(Generic[S]):
    """Later layers win: the profile, its part for the corpus, `implied`, `typed`, `overrides`."""

    schema: type[S]
    typed: dict[str, Any]
    implied: dict[str, Any] = field(default_factory=dict)  # by the corpus, a checkpoint or a method
    overrides: dict[str, Any] = field(default_factory=dict)  # a row's own

    @classmethod
    def parse(cls, schema: type[S], words: Iterable[str]) -> "Request[S]":
        request = cls(schema, parse_pairs(schema, words, _departures))
        _ = request.settings  # a mistake is reported at the door
        return request

    @cached_property
    def settings(self) -> S:
        """Resolved once, and shared by all who ask: copy it before changing it."""
        chosen = self.implied | self.typed | self.overrides
        if chosen.get("data.own") and self.typed.get("dataset") in ("cnndm", "nyt"):
            raise UserError(
                f"data.own and dataset={self.typed['dataset']} name two corpora. Leave one out, or "
                "pass data.own=null if data.own comes from a config file."
            )
        settings = build(self.schema, _over_profile(chosen))
        check_together(settings)
        return settings

    def implying(self, values: Mapping[str, Any]) -> Self:
        return replace(self, implied={**self.implied, **values}) if values else self

    def overriding(self, values: Mapping[str, Any]) -> Self:
        if "seed" in values and "fiction.seed" in self.implied.keys() - self.typed.keys():
            values = {"fiction.seed": values["seed"], **values}
        return replace(self, overrides={**self.overrides, **values}) if values else self

    def without(self, *unwanted: str) -> Self:
        return replace(self, typed={k: v for k, v in self.typed.items() if k not in unwanted})

    def is_given(self, key: str) -> bool:
        """Whether the user or a row chose its value."""
        return key in self.typed or key in self.overrides

    def command(self, name: str, *operands: str, **changes: Any) -> str:
        """The command `name` with the typed settings. A change of None leaves that one out."""
        fallback = {key: value for key, value in self.implied.items() if key == "data.bundled"}
        values = without_passwords(fallback | self.typed | changes)
        pairs = [f"{key}={as_typed(value)}" for key, value in values.items() if value is not None]
        nulls = [f"{key}=null" for key in values if values[key] is None and key not in changes]
        return shlex.join(["python", "-m", f"experiments.{name}", *operands, *pairs, *nulls])


def implied_by_fiction(seed: int) -> dict[str, Any]:
    return {"dataset": "fiction", "long": "windows", "fiction.seed": seed}


def _over_profile(chosen: dict[str, Any]) -> dict[str, Any]:
    chosen = {"dataset": "own"} | chosen if chosen.get("data.own") else chosen
    profile = _profile(str(chosen.get("profile", Settings.profile)))
    layers = [profile["settings"], profile.get(str(chosen.get("dataset")), {})]
    if chosen.get("data.bundled"):
        layers.append(profile.get("bundled", {}))
    if chosen.get("model.encoder") == HASHING:
        layers.append(profile.get(HASHING, {}))
    if "trainer.micro_batch_size" in chosen or chosen.get("model.frozen"):
        layers.append({"trainer.fit_micro_batch": False})
    return {key: value for layer in [*layers, chosen] for key, value in layer.items()}


def _departures(values: dict[str, Any]) -> dict[str, Any]:
    """Of a file that lists most settings, as results do, those that its profile would not give.

    To type a value is more than to agree with it: it fixes a constant that a row would tune, and
    overrides a checkpoint's and a second corpus's own.
    """
    if 2 * len(values) < len(keys(Settings)):
        return values
    values = flatten({"model": FIRST_MODEL}) | values
    defaults = flatten(asdict(Settings()))
    chosen: dict[str, Any] = {}
    for key in (key for key in _CHOOSE_LAYERS if key in values):
        if values[key] != (defaults | _over_profile(chosen))[key]:
            chosen[key] = values[key]
    usual = defaults | _over_profile(chosen)
    if chosen.get("dataset") == "fiction":
        usual |= implied_by_fiction(values.get("seed", Settings.seed))
    if values.get("checkpoint"):
        del usual["data.ptb"]  # whose default is then the checkpoint's
    return chosen | {k: v for k, v in values.items() if k not in usual or v != usual[k]}


@cache
def _profile(name: str) -> dict[str, dict[str, Any]]:
    names = get_args(Profile)
    if name not in names:
        hint = suggestion(name, names) or f" Give {' or '.join(names)}."
        raise UserError(f"there is no profile '{name}'.{hint}")
    content = yaml.safe_load((_PROFILES / f"{name}.yaml").read_bytes())
    parts = dict(_profile(content.pop("extends"))) if "extends" in content else {}
    recipes = [recipe_parts(*each) for each in content.pop("recipes").items()]
    for layer in [*recipes, {key: flatten(part) for key, part in content.items()}]:
        parts |= {key: parts.get(key, {}) | part for key, part in layer.items()}
    return parts
