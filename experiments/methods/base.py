"""What every method declares, and what its system for one seed offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from evaluation.generated import text_figures
from evaluation.scoring import rouge, signature
from experiments.config.request import Request
from experiments.config.settings import Genre, Settings
from experiments.config.table import Row
from experiments.config.values import Setting, keys, remedy_among, setting_of
from experiments.methods.text import TextMethod
from stas_core import UserError
from stas_core.settings import INCIDENTAL
from stas_core.store import Entry

if TYPE_CHECKING:  # `summarize` starts without these
    from datamodules.corpora.corpus import Split
    from experiments.training.base import Training
    from experiments.training.checkpoint import GivenModel
    from experiments.training.costs import Stage
    from experiments.training.data import Data
    from summarizers.selection import Selection
    from sweeps.space import Dimension

Record = dict[str, Any]
Summaries = tuple[Sequence[Sequence[str]], Record]

SENTENCES = 3  # in a summary of news
SWEEP = ("sweep.trials", "sweep.metric", "sweep.max_tied", "seed")  # the settings of a study
# Those that any training reads. A story is read whole, so the sample's are for news.
TRAINING = ("seed", "seeds", "trainer.", "data.train", "data.skip_bylines")
# Those that decide which sentences are STAS's candidates, and how it chooses among them.
CANDIDATES = (
    *("model.encoder", "model.sentence_tokens", "model.sentences", "model.document_tokens"),
    *("long", "rank.blocking"),
)
_NOT_FOR_STORIES = ("long", "data.train", "rank.blocking")
_OF_THE_TABLE = ("data.", "rouge", "text", "dataset", "profile", "splits", "checkpoint")


@dataclass(frozen=True)
class Setup:
    """What a row's system for one seed is built from."""

    data: Data  # which holds that seed's settings
    checkpoint: GivenModel | None = None
    share: float | None = None  # of each training, where a sweep stops it early


class Method(ABC):
    """One row's method. Making it checks the row, and computes nothing."""

    genres: ClassVar[tuple[Genre, ...]] = ("news", "fiction")
    uses_stas: ClassVar[bool] = False  # whether it ranks with the model that checkpoint= replaces

    def __init__(self, row: Row, request: Request[Any], genre: Genre | None) -> None:
        self.row, self.genre, self._asked = row, genre, request
        self.request = request.overriding(row.settings) if genre else request
        self.settings: Settings = self.request.settings
        if genre and genre not in self.genres:
            raise UserError(f"{row.method} is for {self.genres[0]}, and this table is for {genre}.")
        self.options = {key: self._read(key, value) for key, value in row.options.items()}
        self.space = {key: self._dimension(key, written) for key, written in row.tune.items()}
        for key in row.settings if genre else ():
            self._check_is_read(key)

    def declared(self) -> dict[str, Any]:
        """The type of each of its options."""
        return {}

    def reads(self) -> tuple[str, ...]:
        """The settings that have a say in it. One that ends in a dot is a whole section."""
        return ()

    @property
    def supervised(self) -> bool:
        """Whether it reads training summaries. Only then is it given them."""
        return False

    def trained_by(self) -> tuple[str, ...]:
        """The settings and options that make its networks. With any, each seed trains anew."""
        return ()

    @property
    def seeds(self) -> int:
        """How many trainings its row averages."""
        return self.settings.seeds if self.trained_by() else 1

    def splits(self) -> list[Split]:
        """Those that it reads besides the reported ones."""
        return []

    def obstacle(self, checkpoint: GivenModel | None) -> str | None:
        """Why this run cannot measure it, though the row is sound."""
        return None

    @property
    def takes_checkpoint(self) -> bool:
        return self.uses_stas

    def is_stale(self) -> bool:
        """Whether its code was edited after it was loaded."""
        return False

    def identity(self) -> Record:
        """All that names its code."""
        return {"method": self.row.method}

    def description(self) -> Record:
        """All that decides its summaries besides the documents, told without training anything."""
        read = {key: value for key, value in self.settings.flat().items() if self.is_read(key)}
        settings = {k: v for k, v in read.items() if not k.startswith((*INCIDENTAL, "seeds"))}
        if settings.get("scale.share") == 1:  # as in the studies that users' caches already hold
            del settings["scale.share"]
        return self.identity() | {"options": self.options, "settings": settings}

    def label(self) -> str:
        return self.row.label

    def default(self, key: str) -> Any:
        """The value of an option or setting if it were not tuned. None if there is none."""
        return self.settings.flat().get(key)

    @abstractmethod
    def system(self, setup: Setup) -> System: ...

    @abstractmethod
    def for_text(self, name: str) -> TextMethod:
        """For `summarize`, where the user called it `name`."""

    def with_values(self, values: Mapping[str, Any]) -> Self:
        """One trial of a row with `tune`."""
        options = {key: value for key, value in values.items() if key in self.declared()}
        settings = {key: value for key, value in values.items() if key not in options}
        row = replace(
            self.row,
            options=self.row.options | options,
            settings={k: v for k, v in self.row.settings.items() if k not in SWEEP} | settings,
            tune={key: each for key, each in self.row.tune.items() if key not in values},
        )
        own = {key: value for key, value in self.row.settings.items() if key in SWEEP}
        return self.remade(row, self._asked.overriding(own))

    def remade(self, row: Row, request: Request[Any]) -> Self:
        return type(self)(row, request, self.genre)

    def is_read(self, key: str) -> bool:
        if self.genre == "fiction" and key in _NOT_FOR_STORIES:
            return False
        return is_among(key, self.reads())

    def _read(self, key: str, value: Any) -> Any:
        declared = self.declared()
        if key not in declared:
            if key in keys(Settings):
                raise UserError(f"{key} is a setting, not an option. Put it under `settings:`.")
            remedy = remedy_among(key, declared) if declared else " It takes none."
            raise UserError(f"{self.row.method} has no option '{key}'.{remedy}")
        setting = Setting(key, declared[key])
        is_written = isinstance(value, str) or (
            isinstance(value, list) and all(isinstance(item, str) for item in value)
        )
        return setting.read(value) if is_written or value is None else setting.checked(value)

    def _dimension(self, key: str, written: Any) -> Dimension:
        from sweeps.space import read_dimension

        if key in self.declared():
            setting = Setting(key, self.declared()[key])
        else:
            tunable = [each for each in keys(Settings) if self.is_read(each) and _is_tunable(each)]
            if key not in tunable:
                known = [*self.declared(), *tunable]
                remedy = remedy_among(key, known) if known else " It has nothing to tune."
                raise UserError(f"{self.row.method} has no setting '{key}' to tune.{remedy}")
            setting = setting_of(Settings, key)
        if key in self.row.options or self.request.is_given(key):
            raise UserError(f"{key} is both fixed and tuned. Leave out one of the two.")
        return read_dimension(key, written, lambda item: setting.read(_or_none(item)))

    def _check_is_read(self, key: str) -> None:
        if self.is_read(key) or (self.row.tune and key in SWEEP):
            return
        if key.startswith(_OF_THE_TABLE) and key not in TRAINING:
            raise UserError(
                f"{key} cannot differ between rows, which are compared on the same documents by "
                f"the same ROUGE. Type {key}= for the whole run."
            )
        read = [each.replace(".", ".*") if each.endswith(".") else each for each in self.reads()]
        raise UserError(
            f"{key} would have no effect on {self.row.method} here, which reads "
            f"{', '.join(dict.fromkeys(read)) or 'no setting'}. Leave it out."
        )


@contextmanager
def at_row(row: Row) -> Iterator[None]:
    """Name the row, and its file and line, in any user's error."""
    try:
        yield
    except UserError as error:
        place = f"{row.place}, row '{row.id}'" if row.place else f"row '{row.id}'"
        raise (error if str(error).startswith(place) else UserError(f"{place}: {error}")) from None


def is_among(key: str, names: Sequence[str]) -> bool:
    return any(key == name or (name.endswith(".") and key.startswith(name)) for name in names)


def _is_tunable(key: str) -> bool:
    """A seed or a device is not chosen by its score."""
    return not key.startswith(("sweep.", "seed", "fiction.seed", *INCIDENTAL))


def _or_none(item: Any) -> str | None:
    return None if item in (None, "null") else str(item)


@dataclass(frozen=True)
class Scored:
    picks: Sequence[list[int] | None]  # in output order; None for a text that is no extract
    tied: np.ndarray  # [documents]
    rouge: np.ndarray  # [documents, 3]
    more: Mapping[str, list[float]] = field(default_factory=dict)  # such as each summary's words


class System(ABC):
    """A method for one seed on one corpus: it tunes, summarizes and is scored, all cached."""

    is_seeded = True
    notes: Sequence[str] = ()  # which are kept with the table

    def __init__(self, data: Any) -> None:
        self.data, self.settings = data, data.settings

    @abstractmethod
    def recipe(self, split: Split) -> Record:
        """All that decides the summaries, besides the documents."""

    @abstractmethod
    def _summarize(self, split: Split) -> Summaries:
        """Each document's summary, and the `picks`, `tied` and any `more` of a `Scored`."""

    @property
    def seed(self) -> int | None:
        return self.settings.seed if self.is_seeded else None

    @property
    def encoder(self) -> str | None:
        """What a row's label must add, so that no stand-in passes for the published system."""
        return None

    def networks(self) -> list[Training | GivenModel]:
        """The trained networks that the summaries rest on."""
        return []

    def trainings(self) -> dict[str, Record]:
        """Their facts, by their weights' checksum. Asking trains them if need be."""
        return {each.weights: each.facts() for each in self.networks()}

    def facts(self, split: Split) -> Record:
        """What results.json says of this seed, besides its scores."""
        return {}

    def stages(self, reported: Sequence[Split]) -> list[Stage]:
        """The work that comes before tuning and scoring."""
        return []

    def lack(self, split: Split) -> str | None:
        """Why there can be no figure for this split."""
        return None

    def summaries(self, split: Split, rows: Sequence[int]) -> list[Sequence[str]]:
        documents, picks = self.data.documents(split), self.scored(split).picks
        if None in picks:
            texts = self._summarize(split)[0]
            return [texts[row] for row in rows]
        return [[documents[row].sentences[i] for i in picks[row] or []] for row in rows]

    def is_scored(self, split: Split) -> bool:
        """Whether `scored` would only read the cache."""
        return self._scores_entry(split).is_ready()

    def scored(self, split: Split) -> Scored:
        stored = self._scores_entry(split).value(lambda: self._score(split))
        picks, tied, scores = (stored.pop(key) for key in ("picks", "tied", "rouge"))
        return Scored(picks, np.array(tied), np.array(scores), stored)

    def text_figures(self, split: Split) -> Record:
        """Of summaries that are no extracts."""

        def compute() -> Record:
            documents = list(self.data.documents(split))
            summaries = self.summaries(split, range(len(documents)))
            return text_figures(summaries, documents, self.settings.rouge)

        scores = self._scores_entry(split).fingerprint
        return self.data.store.entry("text", version=1, scores=scores).value(compute)

    def on_validation(self) -> tuple[np.ndarray, float]:
        """For one trial, which is not stored: mean exact ROUGE [3], and the share of ties."""
        summaries, choices = self._summarize("validation")
        references = [document.references for document in self.data.documents("validation")]
        return rouge(summaries, references, "exact").mean(0), float(np.mean(choices["tied"]))

    def _scores_entry(self, split: Split) -> Entry:
        return self.data.store.entry(
            "scores",
            version=2,
            documents=self.data.entry(split).fingerprint,
            system=self.recipe(split),
            rouge=signature(self.settings.rouge),
        )

    def _score(self, split: Split) -> Record:
        summaries, choices = self._summarize(split)
        references = [document.references for document in self.data.documents(split)]
        return choices | {
            "rouge": rouge(summaries, references, self.settings.rouge).tolist(),
            "words": [sum(len(sentence.split()) for sentence in each) for each in summaries],
            "sentences": [len(each) for each in summaries],
        }


class Extractive(System):
    @abstractmethod
    def select(self, split: Split) -> Selection: ...

    def _summarize(self, split: Split) -> Summaries:
        selection = self.select(split)
        picks = [[i for i in row if i >= 0] for row in selection.picks.tolist()]
        return extracts(self.data, split, picks, tied=selection.tied.tolist())


def extracts(data: Data, split: Split, picks: list[list[int]], **more: Any) -> Summaries:
    """No pick counts as tied, unless `more` says so."""
    documents = data.documents(split)
    summaries = [[d.sentences[i] for i in own] for d, own in zip(documents, picks, strict=True)]
    return summaries, {"picks": picks, "tied": [False] * len(picks), **more}


def written(summaries: Sequence[Sequence[str]]) -> Summaries:
    """For texts that are no extracts."""
    return summaries, {"picks": [None] * len(summaries), "tied": [False] * len(summaries)}
