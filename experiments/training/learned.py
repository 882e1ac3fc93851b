"""The cached model of expected coverage with learned rates."""

from dataclasses import asdict
from functools import cached_property
from pathlib import Path

from experiments.training.costs import Cost, Probe, Stage
from experiments.training.data import Articles, Data
from stas_core.cores import default_cores
from summarizers.coverage import learned
from summarizers.coverage.learned import Fitting, Learned

KIND, FILE = "learned-coverage", f"coverage_learned{learned.SUFFIX}"
# Of one core, and of the file, for each character of the training articles. Trees cannot be timed
# on the few articles of a probe, so these are the figures of CNN/DailyMail on an AMD EPYC.
_SECONDS, _BYTES = 6e-6, 0.2


class FittedCoverage:
    def __init__(self, data: Data, fitting: Fitting) -> None:
        data.check_supervised()  # even if the cache has the model
        self._data, self._fitting = data, fitting
        is_news = isinstance(data, Articles)
        source = data.sample.supervised_entry() if is_news else data.entry("train")  # type: ignore[union-attr]
        self.entry = data.store.entry(
            KIND,
            version=learned.VERSION,
            documents=source.fingerprint,
            sample=data.corpus.is_sample,
            **asdict(fitting),
        )

    @property
    def path(self) -> Path:
        return self.entry.ensure(self._fit) / FILE

    @cached_property
    def model(self) -> Learned:
        return Learned.load(self.path)

    def stages(self) -> list[Stage]:
        def cost(probe: Probe) -> Cost:
            few = probe.few.documents("train")
            size = sum(len(each) for d in few for each in d.sentences) * probe.scale("train")
            share = min(1, self._fitting.articles / probe.count("train"))
            trees = share * self._fitting.trees / Fitting.trees / default_cores() ** 0.5
            return Cost(_SECONDS * size * (0.1 + 0.9 * trees), _BYTES * size)

        return [Stage(self.entry.fingerprint, "Fit coverage_learned", self.entry.is_ready(), cost)]

    def _fit(self, folder: Path) -> None:
        data = self._data
        is_news = isinstance(data, Articles)
        documents = data.sample.supervised_documents() if is_news else data.documents("train")  # type: ignore[union-attr]
        learned.fit(documents, self._fitting).save(folder / FILE)
