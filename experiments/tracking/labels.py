"""A run's name, tags, notes and configuration, which has the same keys and types in every run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any, Literal, get_args, get_origin, get_type_hints

from experiments.config.settings import Settings
from experiments.config.values import as_typed
from experiments.runner.provenance import environment
from reports.conditions import is_small, is_small_rival
from reports.stored import Record
from reports.wandb.runs import Content, Run, comparable

_CAVEATS = {
    "bundled_sample": "Bundled, model-written sample: it shows the pipeline, not the paper.",
    "small_model": "STAS is a small model here, not the paper's.",
    "stand_in_encoder": "A stand-in takes the place of the published encoder or its training.",
}
_RANKING = ("gamma1", "gamma2", "iterations", "temperature")


@dataclass(frozen=True)
class Place:
    """The configuration's keys beside the settings. None has a dot, so a dashboard can use them."""

    experiment: str
    variant: str | None = None
    row: str | None = None
    training: str | None = None  # the fingerprints of the networks' folders in the cache
    resumed_after: int | None = None
    study: str | None = None  # equal wherever the trials are
    tuned: str | None = None
    options: str | None = None  # the method's own


@dataclass(frozen=True)
class Labels:
    settings: Settings
    place: Place
    is_sample: bool
    models: Sequence[Record] = ()  # as results.json describes them
    constants: Record = field(default_factory=dict)
    notes: Sequence[str] = ()
    tags: Sequence[str] = ()

    def run(
        self,
        job_type: str,
        title: str,
        subject: Any,
        content: Callable[[], Content] = Content,
        *,
        is_for_each_group: bool = True,
    ) -> Run:
        settings, caveats = self.settings, [key for key, on in self._caveats().items() if on]
        tags = [settings.profile, settings.dataset, f"seed-{settings.seed}", *self.tags]
        return Run(
            name=f"{title} ({settings.profile}, {settings.dataset})",
            job_type=job_type,
            group=self.place.experiment,
            tags=list(dict.fromkeys(tags + [key.replace("_", "-") for key in caveats])),
            notes="\n".join([*(_CAVEATS[key] for key in caveats), *self.notes]),
            subject=subject,
            config=self._config,
            content=content,
            is_for_each_group=is_for_each_group,
        )

    def _config(self) -> Record:
        settings = {
            key: as_typed(value) if value is not None and _is_sent_as_typed(key) else value
            for key, value in self.settings.flat().items()
        }
        constants = comparable(self.constants)
        ranking = {key: constants.get(key) for key in _RANKING}
        return settings | asdict(self.place) | ranking | self._caveats() | {"commit": _commit()}

    def _caveats(self) -> dict[str, bool]:
        stas = [model for model in self.models if model["kind"] == "stas"]
        is_frozen = any(model["reader"]["frozen"] for model in stas)
        encoders = [model for model in self.models if model["kind"] != "module"]
        return {
            "bundled_sample": self.is_sample,
            "small_model": any(is_small(m) or is_small_rival(m) for m in self.models),
            "stand_in_encoder": is_frozen or any(m.get("published") is False for m in encoders),
        }


def as_settings(constants: Mapping[str, Any]) -> str | None:
    return " ".join(f"{key}={as_typed(value)}" for key, value in constants.items()) or None


@cache
def _is_sent_as_typed(key: str) -> bool:
    """Lists, and what is a number or a word, such as `data.train`, go as text."""
    hint: Any = Settings
    for name in key.split("."):
        hint = get_type_hints(hint)[name]
    kinds = {get_origin(each) or each for each in (hint, *get_args(hint))}
    return list in kinds or (bool(kinds & {int, float}) and bool(kinds & {Literal, str}))


@cache
def _commit() -> str | None:
    return environment()["commit"]
