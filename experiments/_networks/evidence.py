"""A model's cached evidence on one split."""

from dataclasses import asdict
from pathlib import Path

from datamodules.corpora.corpus import Split
from datamodules.inputs import ShuffledTokens
from experiments._config.settings import RankSettings, Settings
from experiments._data import Data
from experiments._networks.models import Model
from stas_core.evidence import EvidenceFile, check_complete, documents_written, missing_shards
from stas_core.files import read_json, write_json
from stas_core.store import Entry
from summarizers.stas import StasScorer

_PRECISION = "precision.json"


def passes(rank: RankSettings) -> list[bool]:
    """Whether each pass needed is masked. The first gives the attention, and the last r̂."""
    masked = rank.attention == "masked"
    return [masked] if masked or rank.prior == "uniform" else [False, True]


class SplitEvidence:
    def __init__(
        self, settings: Settings, data: Data, model: Model, split: Split, shuffled: bool = False
    ) -> None:
        self._settings, self._data, self.model, self.split = settings, data, model, split
        self.shuffled, self.passes = shuffled, passes(settings.rank)
        self.inputs = data.inputs(split, model.reader, whole=settings.long == "windows")

    def entry(self, masked: bool) -> Entry:
        """Named by the weights themselves, so asking for it trains the model if need be."""
        return self._data.store.entry(
            "evidence",
            version=1,
            model=self.model.identity,
            inputs=self.inputs.fingerprint,
            masked=masked,
            precision=self._settings.rank.precision,
            **({"shuffled": self._settings.data.seed} if self.shuffled else {}),
        )

    @property
    def fingerprints(self) -> list[str]:
        return [self.entry(masked).fingerprint for masked in self.passes]

    def windows_done(self, masked: bool) -> int:
        return documents_written(self.entry(masked).partial_path)

    @property
    def precision(self) -> str | None:
        """What `auto` meant where the evidence was made. None if it has left the cache."""
        entry = self.entry(self.passes[0])
        return read_json(entry.path / _PRECISION) if entry.is_ready() else None

    def open(self) -> EvidenceFile:
        folders = [self._ensure(masked) for masked in self.passes]
        return EvidenceFile(folders[0], len(self.inputs.open_tokens()), folders[-1])

    def scorer(self) -> StasScorer:
        if not self._settings.rank.copy:
            return StasScorer(self.open())
        tokens = self.inputs.open_tokens()
        if self.shuffled:
            tokens = ShuffledTokens(tokens, self._settings.data.seed)
        return StasScorer(self.open(), lambda window: tokens[window].sentences)

    def _ensure(self, masked: bool) -> Path:
        return self.entry(masked).ensure(lambda folder: self._write(folder, masked), resumable=True)

    def _write(self, folder: Path, masked: bool) -> None:
        from experiments._networks.launch import resolve_devices, run_on_devices

        precision = resolve_devices(self._settings).precision(self._settings.rank.precision)
        if (folder / _PRECISION).exists() and read_json(folder / _PRECISION) != precision:
            for shard in folder.glob("*.npz"):  # begun on another kind of device
                shard.unlink()
        write_json(folder / _PRECISION, precision)
        windows = len(self.inputs.open())
        run_on_devices(
            "evidence",
            self._settings,
            self._data,
            folder,
            checkpoint=str(self.model.path.resolve()),
            heads=self.model.heads,
            reader=asdict(self.model.reader),
            split=self.split,
            masked=masked,
            shuffled=self.shuffled,
            shards=missing_shards(folder, windows),
        )
        check_complete(folder, windows, "evidence")
