"""The stages that a command needs, which of them are cached, and what the others will cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from datamodules._corpora import Split
from datamodules._inputs import ModelInputs
from datamodules._subwords import Reader
from experiments._data import SAMPLE_WARNING, Data
from experiments._evidence import passes
from experiments._models import GivenModel, Model, TrainedModel, training_splits
from experiments._pipeline import Pipeline, Unavailable
from experiments._systems import Random, Stas, System
from experiments._tables import Row
from reports._grid import Grid
from reports._scale import PAPER_ARTICLES
from stas_core._console import notice, printable

if TYPE_CHECKING:
    from experiments._probe import Cost, Probe

# Work above these sizes may take hours on some device, so it is never started without an estimate.
_LONG_TRAINING = {False: 200, True: 500_000}  # articles seen, by whether the encoder is frozen
_PAPER_PARAMETERS = 345_000_000
_LONG_EVIDENCE = 100 * _PAPER_PARAMETERS  # articles × parameters
_LONG_FOR_STANZA = 20_000  # articles
_BUNDLED_ARTICLES = 24


@dataclass(frozen=True)
class _Stage:
    label: str
    is_cached: bool
    cost: "Callable[[Probe], Cost]"
    is_long: bool = False


class Plan:
    def __init__(self, data: Data) -> None:
        self._data = data
        self._stages: dict[object, _Stage] = {}  # by result, so shared work counts once
        self._splits: list[Split] = []
        self._notes: list[str] = []

    @classmethod
    def of_model(cls, data: Data, model: TrainedModel) -> "Plan":
        plan = cls(data)
        plan._add_model(model)
        return plan

    @classmethod
    def of_system(cls, data: Data, system: System) -> "Plan":
        plan = cls(data)
        plan._add_documents("validation")
        plan._add_system(system, ["validation"])
        return plan

    @classmethod
    def of_rows(cls, pipeline: Pipeline, rows: Sequence[Row]) -> "Plan":
        plan = cls(pipeline.data)
        for split in pipeline.splits:
            plan._add_documents(split)
        for row in rows:
            systems = pipeline.systems(row)
            if isinstance(systems, Unavailable):
                plan._notes.append(f"{row.label} is unavailable. {systems.reason}")
                continue
            for system in systems:
                plan._add_system(system, pipeline.reported)
            plan._add_scores(row, systems, pipeline.reported)
        return plan

    def announce(self, dry_run: bool) -> bool:
        """Show the estimate if it was asked for or the work is long. Returns whether to go on."""
        if dry_run:
            print(self._estimate())
            return False
        if any(stage.is_long and not stage.is_cached for stage in self._stages.values()):
            notice(f"{self._estimate()}\nStarting. Ctrl-C stops, and the same command resumes.\n")
        for split in self._splits:  # a fault in any file is found before the long work
            self._data.documents(split)
        return True

    def _add_documents(self, split: Split) -> None:
        entry = self._data.entry(split)
        self._splits += [split] * (split not in self._splits)
        uses_stanza = self._data.recipe.splitter == "stanza" and not self._data.corpus.is_presplit
        is_long = uses_stanza and self._most_articles(split) > _LONG_FOR_STANZA
        label = f"Split {split} articles"
        self._add(entry, label, entry.is_ready(), lambda p: p.documents(split), is_long)

    def _add_inputs(self, inputs: ModelInputs, split: Split, reader: Reader, embed: bool) -> None:
        tokens, vectors = inputs.tokens, inputs.vectors
        self._add(tokens, f"Tokenise {split}", tokens.is_ready(), lambda p: p.tokens(split, reader))
        if vectors and embed:
            label = f"Embed {split} sentences"
            self._add(vectors, label, vectors.is_ready(), lambda p: p.vectors(split, reader))

    def _add_model(self, model: Model) -> None:
        if isinstance(model, GivenModel):
            return
        settings, is_ready = model.settings, model.is_ready()
        for split in training_splits(settings):
            self._add_documents(split)
        if not is_ready:
            self._add_inputs(model.inputs, "train", model.reader, embed=True)
        done = 0 if is_ready else model.steps_done()
        steps = settings.trainer.max_steps
        label = f"Train {model.name}: {steps:,} steps" + (f", {done:,} done" if done else "")
        is_long = steps * settings.trainer.batch_size > _LONG_TRAINING[settings.model.frozen]
        if settings.validate.every:
            is_long |= self._is_long_to_rank(model, "validation", settings.validate.documents)
        self._add(model.entry, label, is_ready, lambda p: p.training(model, steps - done), is_long)

    def _add_system(self, system: System, reported: Sequence[Split]) -> None:
        if isinstance(system, Random):
            for split in reported:
                self._add_inputs(system.inputs(split), split, system.reader, embed=False)
        if isinstance(system, Stas):
            self._add_model(system.model)
            tuning: list[Split] = ["validation"] if system.search.space else []
            for split in dict.fromkeys([*tuning, *reported]):
                for masked in passes(system.settings.rank):
                    self._add_evidence(system, split, masked)

    def _add_evidence(self, system: Stas, split: Split, masked: bool) -> None:
        model, evidence = system.model, system.evidence(split)
        is_cached = model.is_ready() and evidence.entry(masked).is_ready()
        if not is_cached:
            self._add_inputs(evidence.inputs, split, model.reader, embed=True)
        is_long = self._is_long_to_rank(model, split)
        label = f"{'Masked' if masked else 'Unmasked'} evidence on {split}: {model.name}"
        done = evidence.windows_done(masked) if model.is_ready() else 0
        self._add(
            label, label, is_cached, lambda p: p.evidence(model, split, masked, done), is_long
        )

    def _is_long_to_rank(self, model: Model, split: Split, at_most: int | str = "all") -> bool:
        if model.reader.frozen:
            return False
        parameters = model.card.parameters if model.is_ready() else _PAPER_PARAMETERS
        return self._most_articles(split, at_most) * parameters > _LONG_EVIDENCE

    def _most_articles(self, split: Split, at_most: int | str = "all") -> int:
        whole = _BUNDLED_ARTICLES if self._data.corpus.is_sample else PAPER_ARTICLES["cnndm"][split]
        return self._data.size(split, at_most) or whole

    def _add_scores(self, row: Row, systems: Sequence[System], reported: Sequence[Split]) -> None:
        is_cached = all(system.is_scored(split) for system in systems for split in reported)
        tuned = [system for system in systems if isinstance(system, Stas) and system.search.space]
        trials = sum(max(s.settings.sweep.trials, len(s.search.grid)) for s in tuned)
        label = f"{'Tune and score' if tuned else 'Score'} {row.id}"
        self._add(label, label, is_cached, lambda p: p.scores(trials, len(systems), reported))

    def _add(
        self,
        key: object,
        label: str,
        is_cached: bool,
        cost: "Callable[[Probe], Cost]",
        is_long: bool = False,
    ) -> None:
        self._stages.setdefault(key, _Stage(label, is_cached, cost, is_long))

    def _estimate(self) -> str:
        stages = list(self._stages.values())
        notes = [SAMPLE_WARNING] * self._data.corpus.is_sample + self._notes
        if all(stage.is_cached for stage in stages):
            rows = [[stage.label, "cached"] for stage in stages]
            grid = Grid("Every stage is cached", ["Stage", "State"], rows, text_columns=2)
        else:
            from experiments._estimate import estimate

            grid, more = estimate(
                self._data, [(s.label, None if s.is_cached else s.cost) for s in stages]
            )
            notes += more
        return "\n".join([grid.as_text(), *map(printable, notes)])
