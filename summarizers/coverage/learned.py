"""Expected coverage with rates that are learned from a corpus's summaries, and its saved file.

Three models run in turn. The first predicts how much of each sentence the summary copies, the
second how often it uses each stem, and the third each pair.
"""

import json
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import reduce
from io import BytesIO
from operator import add
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from stas_core import Document, UserError
from stas_core.console import progress
from stas_core.files import atomic_file
from summarizers.coverage.faults import Faults
from summarizers.coverage.features import Described, Features, earliness, weights
from summarizers.coverage.priors import COLUMNS, Priors, keys_of
from summarizers.coverage.selector import Goal, Texts, best_subsets, select
from summarizers.coverage.shipped import stretched
from summarizers.coverage.terms import WORD, Terms
from summarizers.coverage.trees import Trees

FORMAT = 2  # of the file, from the first. A change to a feature's meaning needs a new one
VERSION = 1  # raise it with any change to the code that could change a pick
SUFFIX = ".npz"
STAGES = ("sentences", "stems", "pairs")
_KIND = "coverage_learned"
_FOLDS = 5
_ZEROS = 3  # terms that no summary has, which are kept for each one that it has
_FEWEST_HITS = 10
_COUNTED_AT_ONCE = 4000  # articles
_MOST_TRIED = 5  # sentences. A longer summary is built greedily
_USUAL_REACH = 1.25  # times the training summaries' length, past which the rates are scaled up
_DAMAGE = (  # what reading a broken archive can raise
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError, MemoryError),
    *(EOFError, OSError, RuntimeError, BadZipFile, zlib.error),
)


@dataclass(frozen=True)
class Fitting:
    trees: int = 400  # at most, in each model
    learning_rate: float = 0.1
    articles: int = 20_000  # for the trees. The priors count all


@dataclass(frozen=True)
class Choosing:
    pair_weight: float = 1.0
    length_share: float = 0.9  # of the training summaries' mean length, for `Goal.summary_length`


@dataclass(frozen=True)
class Learned:
    priors: Priors
    models: dict[str, Trees]  # by stage
    articles: int
    summary_tokens: float  # these two are means of the training summaries
    summary_sentences: float

    def rates(self, texts: Texts) -> np.ndarray:
        """[terms]"""
        priors = self.priors.of(keys_of(texts.terms))
        described = Described(texts.terms, texts.faults, priors, self.articles)
        found: list[np.ndarray] = []
        for stage in STAGES:
            found.append(self.models[stage].predict(_matrix(_features(described, found))))
        return np.concatenate(found[1:])

    def goal(self, c: Choosing) -> Goal:
        return Goal(c.length_share * self.summary_tokens, c.pair_weight, 0, binomial=True)

    def picks(
        self,
        texts: Texts,
        rates: np.ndarray,
        c: Choosing,
        *,
        count: int | None = None,
        words: int | None = None,
    ) -> list[list[int]]:
        """With no length given, each text gets the one with the best expected F1."""
        goal, most = self.goal(c), math.ceil(self.summary_sentences)
        if count is None and words is None and most <= _MOST_TRIED:
            return best_subsets(texts, rates, goal, most)
        asked = count / self.summary_sentences if count else (words or 0) / self.summary_tokens
        rates, goal = stretched(rates, goal, max(1, asked / _USUAL_REACH))
        return select(texts, rates, goal, count=count, words=words)

    def save(self, path: Path) -> None:
        means = {"summary_tokens": self.summary_tokens, "summary_sentences": self.summary_sentences}
        header = {"kind": _KIND, "format": FORMAT, "articles": self.articles, **means}
        arrays = {
            f"{name}.{each.name}": getattr(part, each.name)
            for name, part in {"priors": self.priors, **self.models}.items()
            for each in fields(part)  # type: ignore[arg-type]
        }
        with atomic_file(path) as file:
            np.savez_compressed(file, header=json.dumps(header), **arrays)

    @classmethod
    def load(cls, path: Path) -> "Learned":
        content = BytesIO(path.read_bytes())
        try:
            with np.load(content, allow_pickle=False) as file:
                header = json.loads(str(file["header"]))
                if header["kind"] != _KIND:
                    raise ValueError
                if header["format"] > FORMAT:
                    raise UserError(
                        f"{path} has format {header['format']}, and this release reads up to "
                        f"{FORMAT}. Upgrade stas-suite."
                    )
                parts = {
                    name: kind(*(file[f"{name}.{each.name}"] for each in fields(kind)))
                    for name, kind in {"priors": Priors, **dict.fromkeys(STAGES, Trees)}.items()
                }
            sizes = (header[key] for key in ("articles", "summary_tokens", "summary_sentences"))
            return cls(parts.pop("priors"), parts, *sizes)._checked()
        except _DAMAGE:
            raise UserError(
                f"{path} is not a model of {_KIND}, or it is damaged. `python -m experiments.train "
                f"method={_KIND}` fits one."
            ) from None

    def _checked(self) -> "Learned":
        """A trial run shows whether the arrays fit each other and the features."""
        is_sound = (
            self.priors.keys.dtype == np.uint64
            and self.priors.sums.shape == (len(self.priors.keys), len(COLUMNS))
            and (self.priors.sums >= 0).all()
            and all(
                0 < n < np.inf for n in (self.articles, self.summary_tokens, self.summary_sentences)
            )
            and all(np.isfinite(each.leaves).all() for each in self.models.values())
        )
        if not (is_sound and np.isfinite(self.rates(Texts([["A short trial."]]))).all()):
            raise ValueError
        return self


def fit(documents: Sequence[Document], c: Fitting) -> Learned:
    """An article's priors leave out its own fold, or the trees would trust them too much."""
    rng = np.random.default_rng(0)
    is_fitted = rng.permutation(len(documents)) < c.articles
    fitted: list[Document] = []
    counted: list[Document] = []
    priors = Priors.summed(np.zeros(0, np.uint64), np.zeros((0, len(COLUMNS))))
    for document, is_own in zip(documents, is_fitted, strict=True):
        (fitted if is_own else counted).append(document)
        if len(counted) == _COUNTED_AT_ONCE:
            priors, counted = priors + _Fold(counted).priors, []
    parts = [fitted[first::_FOLDS] for first in range(min(_FOLDS, len(fitted)))]
    folds = [_Fold(part) for part in progress(parts, "Counting terms", leave=False)]
    rest = [_Fold(counted).priors] if counted else []
    priors = reduce(add, [*rest, *(fold.priors for fold in folds)], priors).pruned()
    for fold in folds:
        fold.describe(priors, len(documents))

    models = {}
    for stage in progress(STAGES, "Fitting trees", leave=False):
        x, y, w = map(np.concatenate, zip(*(fold.rows(rng) for fold in folds), strict=True))
        if np.count_nonzero(y) < _FEWEST_HITS:
            raise UserError(
                f"the {len(documents):,} training summaries share too few words with their texts "
                f"for {_KIND} to learn from. Give more texts, each with its own summary."
            )
        models[stage] = Trees.fit(x, y, w, trees=c.trees, rate=c.learning_rate)
        for fold in folds if stage != STAGES[-1] else ():
            fold.advance(models[stage])
    summaries = [summary for document in fitted for summary in document.references]
    tokens = sum(len(WORD.findall(sentence)) for summary in summaries for sentence in summary)
    means = tokens / len(summaries), sum(map(len, summaries)) / len(summaries)
    return Learned(priors, models, len(documents), *means)


class _Fold:
    def __init__(self, documents: Sequence[Document]) -> None:
        self._texts = [document.sentences for document in documents]
        self._terms = terms = Terms(self._texts)
        self._keys, observed = keys_of(terms), terms.in_summaries(documents)
        reached = observed.clip(max=1)
        # A pair that the article repeats may have been copied from elsewhere.
        copied = terms.mean_over_sentences(reached / np.sqrt(terms.counts), pairs=True)
        self._targets = copied, observed[: terms.singles], observed[terms.singles :]
        around = (terms.total(each[terms.sentence]) for each in (earliness(terms), copied))
        values = np.column_stack([np.ones(len(terms)), reached, weights(terms), observed, *around])
        self.priors = Priors.summed(self._keys, values)
        self._found: list[np.ndarray] = []

    def describe(self, priors: Priors, articles: int) -> None:
        others = priors.of(self._keys, without=self.priors), articles - len(self._texts)
        self._described = Described(self._terms, Faults.of(self._texts), *others)

    def rows(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Features, targets and weights for the next stage. A kept zero stands for several."""
        x, y = _matrix(_features(self._described, self._found)), self._targets[len(self._found)]
        share = np.where(y > 0, 1, np.clip(_ZEROS * np.mean(y > 0) if len(y) else 1, 0.01, 1))
        kept = rng.random(len(y)) < share
        size = 1 if self._found else self._terms.lengths.clip(1, 40) / 20
        return x[kept], y[kept], (size / share)[kept]

    def advance(self, model: Trees) -> None:
        self._found.append(model.predict(_matrix(_features(self._described, self._found))))


def _features(described: Described, found: list[np.ndarray]) -> Features:
    """For the stage after those whose predictions are `found`."""
    return getattr(described, f"of_{STAGES[len(found)]}")(*found)


def _matrix(features: Features) -> np.ndarray:
    return np.array(list(features.values()), np.float32).T
