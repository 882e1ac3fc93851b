"""A training's runs: its curves, live or replayed from the cache, and its checkpoint."""

from dataclasses import dataclass
from typing import Self

from experiments._config.settings import Settings
from experiments._data import Data
from experiments._networks.encoders import TrainedEncoder
from experiments._networks.models import CARD, HISTORY, WEIGHTS, TrainedModel
from experiments._networks.similarity import Similarity
from experiments._tracking.labels import Labels, Place
from lightning_modules.card import Card
from reports.stored import Record
from reports.wandb.runs import Artifact, Content, Run, replayed
from stas_core.files import read_json
from stas_core.store import Entry


@dataclass(frozen=True)
class Training:
    settings: Settings
    entry: Entry
    variant: str
    facts: Record
    is_sample: bool

    @classmethod
    def of_model(cls, model: TrainedModel, data: Data, card: Card) -> Self:
        variant, facts = model.name.rpartition(", seed")[0], {"kind": "stas", **card.to_json()}
        return cls(model.settings, model.entry, variant, facts, data.corpus.is_sample)

    @classmethod
    def of_encoder(cls, encoder: TrainedEncoder) -> Self:
        similarity, is_sample = Similarity(encoder), encoder.data.corpus.is_sample
        facts = {"kind": "similarity", "published": similarity.is_published}
        variant = f"{encoder.title} [{similarity.encoder}]"
        return cls(encoder.settings, encoder.entry, variant, facts, is_sample)

    def live_run(self, experiment: str, steps_done: int) -> Run:
        place = self._place(experiment, steps_done or None)
        labels = self._labels(place, ["resumed"] if steps_done else [])
        return labels.run("train", f"train {self._title}", self.entry.fingerprint)

    def runs(self, experiment: str) -> list[Run]:
        """Of a finished training. The first stands in for the live run where that is missing."""
        folder, name = self.entry.path, self.entry.fingerprint

        def curves() -> Content:
            return Content(replayed(read_json(folder / HISTORY)["steps"]))

        def checkpoint() -> Content:
            files = [folder / WEIGHTS, folder / CARD]
            return Content(artifact=Artifact(f"{self.entry.kind}-{name}", "model", files))

        place, title = self._place(experiment), self._title
        runs = [self._labels(place, ["replayed"]).run("train", f"train {title}", name, curves)]
        if "checkpoints" in self.settings.wandb.artifacts:
            labels, title = self._labels(place, []), f"checkpoint {title}"
            runs.append(labels.run("artifact", title, name, checkpoint, is_for_each_group=False))
        return runs

    @property
    def _title(self) -> str:
        return f"{self.variant}, seed {self.settings.seed}"

    def _place(self, experiment: str, resumed_after: int | None = None) -> Place:
        name = self.entry.fingerprint
        return Place(experiment, self.variant, training=name, resumed_after=resumed_after)

    def _labels(self, place: Place, tags: list[str]) -> Labels:
        return Labels(self.settings, place, self.is_sample, [self.facts], tags=tags)
