"""Term rates for fiction: a Poisson regression for stems, and one on top of it for pairs.

Beside a story's own features, each reads how much more often than expected the training summaries
used the term. A pair also has a shape, such as `<NAME> <and>`, so that unseen pairs get evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evaluation.ragged import places_within
from stas_core import Document
from summarizers.coverage.selector import Goal, Texts
from summarizers.coverage.terms import Statistics, Terms

WORDS = 499  # what the constants are tuned for
STORY_SENTENCES = 30  # in about that many
_FEWEST_STORIES = 4  # that must have a key for the table to keep it
_COMMON = 0.9  # the share of stories that must have a stem for a shape to spell it out
_PRIOR = 1.0  # mentions added to both the observed and the expected
_NEWTON_STEPS = 8
_TOKENS = (2500, 8000)  # a story outside these lengths is treated as if it had the nearer one

Keys = dict[str, list[str]]  # for each kind of key, that of each term
TableRows = dict[str, np.ndarray]  # for each kind of key, [terms, 4] as in `Statistics`
Features = dict[str, np.ndarray]


@dataclass(frozen=True)
class FictionConstants:
    """The defaults are where tuning began. constants.yaml has where it ended."""

    stems: float = 1.1  # times the learned rates
    pairs: float = 1.2
    pair_weight: float = 2.0
    summary_length: float = 430.0
    fault_cost: float = 1.0

    def goal(self) -> Goal:
        return Goal(self.summary_length, self.pair_weight, self.fault_cost)


class FictionRates:
    def __init__(self, texts: Texts, learned: Statistics) -> None:
        terms, model = texts.terms, learned.model
        story = _StoryFeatures(texts, sees_names=model["sees_names"])

        def predict(own: Features, keys: Keys, weights: dict[str, float]) -> np.ndarray:
            features = _with_table(own, {kind: learned.of(each) for kind, each in keys.items()})
            return sum((weights[key] * each for key, each in features.items()), np.zeros(1))

        stems = predict(story.of_stems(), _stem_keys(terms), model["stems"])
        pairs = predict(story.of_pairs(stems), _pair_keys(story, learned), model["pairs"])
        # A summary is as long as it is asked to be, however long the story is.
        totals = np.bincount(terms.text[: terms.singles], np.exp(stems))[terms.text]
        self._rates = np.exp(np.concatenate([stems, pairs])) * model["tokens"] / totals
        self._is_pair = np.arange(len(terms)) >= terms.singles

    def rates(self, c: FictionConstants) -> np.ndarray:
        """[terms]"""
        return self._rates * np.where(self._is_pair, c.pairs, c.stems)


def learn(
    documents: Sequence[Document], *, sees_names: bool = True, has_table: bool = True
) -> Statistics:
    """From stories with their summaries. The options are for ablations."""
    texts = Texts([document.sentences for document in documents])
    terms, story, n = texts.terms, _StoryFeatures(texts, sees_names=sees_names), texts.terms.singles
    observed = terms.in_summaries(documents)
    learned = Statistics(len(documents), {}, {"sees_names": sees_names})
    learned.model["tokens"] = round(float(observed[:n].sum()) / len(documents), 2)

    def fit(name: str, own: Features, keys: Keys, part: slice) -> np.ndarray:
        y, text, seen = observed[part], terms.text[part], {}
        values = np.column_stack([terms.counts[part], y, np.exp(_regress(own, y)[1])])
        for kind, each in keys.items():
            rows, others = _tabulate(each, text, values)
            seen[kind] = others if has_table else np.zeros_like(others)
            if has_table:
                learned.table.update(rows)
        learned.model[name], log_rates = _regress(_with_table(own, seen), y)
        return log_rates

    stems = fit("stems", story.of_stems(), _stem_keys(terms), slice(n))
    fit("pairs", story.of_pairs(stems), _pair_keys(story, learned), slice(n, None))
    return learned


class _StoryFeatures:
    def __init__(self, texts: Texts, *, sees_names: bool = True) -> None:
        self.terms = terms = texts.terms
        self._shared = _shared(texts)
        self.name = name_shares(terms) if sees_names else np.zeros(terms.singles)  # [singles]

    def of_stems(self) -> Features:
        terms, name, n = self.terms, self.name, self.terms.singles
        own = {key: values[:n] for key, values in self._shared.items()}
        is_i = np.array([stem == "i" for stem in terms.stems], bool)[terms.stem]
        narrated, text = terms.counts[:n] * (1 - own["speech"]), terms.text[:n]
        share_of_i = np.bincount(text, is_i * narrated) / np.bincount(text, narrated).clip(1)
        return own | {
            "letters": np.log([len(stem) for stem in terms.stems])[terms.stem],
            "name": name,
            "name × count": name * own["count"].clip(0),
            "name × speech": name * own["speech"],
            # A first-person narrator is named only when spoken to.
            "narrator": name * own["speech"] * (50 * share_of_i).clip(max=1)[text],
            "-ly": _share_ending_in(terms, "ly"),
            "-ed": _share_ending_in(terms, "ed"),
        }

    def of_pairs(self, log_rates: np.ndarray) -> Features:
        """Given those of the stems."""
        terms, n = self.terms, self.terms.singles
        own = {key: values[n:] for key, values in self._shared.items()}
        per_mention = log_rates - self._shared["count"][:n]
        for key, values in {"rate": log_rates, "ratio": per_mention, "name": self.name}.items():
            left, right = values[terms.left], values[terms.right]
            own |= {f"left {key}": left, f"right {key}": right}
            own[f"lesser {key}"] = np.minimum(left, right)
        return own


def _shared(texts: Texts) -> Features:
    terms = texts.terms
    tokens = np.bincount(terms.text_of_sentence, terms.lengths)[terms.text]
    count = np.log(terms.counts * (_TOKENS[1] / tokens).clip(max=1))
    along = ((terms.position + 0.5) / terms.sizes[terms.text_of_sentence])[terms.sentence]
    first, last = np.ones(len(terms)), np.zeros(len(terms))
    np.minimum.at(first, terms.term, along)
    np.maximum.at(last, terms.term, along)
    speech = terms.total(texts.faults.speech[terms.sentence]) / terms.counts
    return {
        "bias": np.ones(len(terms)),
        "count": count,
        "count²": count.clip(0) ** 2,
        "story length": np.log(tokens.clip(*_TOKENS) / _TOKENS[1]),
        "speech": speech,
        "speech and narration": speech * (1 - speech),
        "opening": terms.total(np.exp(-10 * along)) / terms.counts,
        "ending": terms.total(np.exp(-15 * (1 - along))) / terms.counts,
        "span": last - first,
    }


def name_shares(terms: Terms) -> np.ndarray:
    """How often each stem has a capital. One that opens a sentence says little."""
    has_capital = np.array([word[0].isupper() for word in terms.spellings], bool)[terms.spelling]
    weights = np.where(places_within(terms.lengths) == 0, 0.3, 1.0)
    return terms.over_tokens(weights * has_capital) / (terms.over_tokens(weights) + 0.5)


def _share_ending_in(terms: Terms, suffix: str) -> np.ndarray:
    ends = np.array([word.endswith(suffix) for word in terms.spellings], bool)[terms.spelling]
    return terms.over_tokens(ends) / terms.counts[: terms.singles]


def _stem_keys(terms: Terms) -> Keys:
    return {"term": [terms.stems[i] for i in terms.stem.tolist()]}


def _pair_keys(story: _StoryFeatures, learned: Statistics) -> Keys:
    terms, stems = story.terms, _stem_keys(story.terms)["term"]
    is_common = (learned.of(terms.stems)[:, 0] >= _COMMON * learned.stories)[terms.stem]
    shapes = [
        f"<{stem}>" if common else "<NAME>" if name > 0.5 else "<WORD>"
        for stem, common, name in zip(stems, is_common.tolist(), story.name.tolist(), strict=True)
    ]
    pairs = list(zip(terms.left.tolist(), terms.right.tolist(), strict=True))
    return {
        "term": [f"{stems[a]} {stems[b]}" for a, b in pairs],
        "shape": [f"{shapes[a]} {shapes[b]}" for a, b in pairs],
        "left shape": [f"{shapes[a]} *" for a, _ in pairs],
        "right shape": [f"* {shapes[b]}" for _, b in pairs],
    }


def _with_table(own: Features, seen: TableRows) -> Features:
    """The terms' own features, and those from their rows of the table."""
    more = {
        f"{kind} surplus": np.log((rows[:, 2] + _PRIOR) / (rows[:, 3] + _PRIOR))
        for kind, rows in seen.items()
    }
    more["stories"] = np.log1p(seen["term"][:, 0])
    for key in ("term surplus", "stories"):
        more[f"{key} × count"] = more[key] * own["count"].clip(0)
    return own | more


def _tabulate(
    keys: list[str], text: np.ndarray, values: np.ndarray
) -> tuple[dict[str, list[float]], np.ndarray]:
    """The table's rows, and for each term the row that the other stories alone would give it.

    The regression learns from the latter, or it would trust the table too much.
    """
    numbers: dict[str, int] = {}
    key = np.array([numbers.setdefault(each, len(numbers)) for each in keys], int)
    _, first, cell = np.unique(key + text * len(numbers), return_index=True, return_inverse=True)
    own = np.column_stack([np.ones(len(first)), *(np.bincount(cell, each) for each in values.T)])
    totals = np.column_stack([np.bincount(key[first], each) for each in own.T])
    others = (totals[key] - own[cell]).clip(0)
    rows = {
        name: [int(row[0]), int(row[1]), round(row[2], 2), round(row[3], 2)]
        for name, row in zip(numbers, totals.tolist(), strict=True)
        if row[0] >= _FEWEST_STORIES
    }
    return rows, others * (others[:, :1] >= _FEWEST_STORIES)


def _regress(features: Features, y: np.ndarray) -> tuple[dict[str, float], np.ndarray]:
    """Weights and log rates, by Newton's method with a unit ridge."""
    x = np.column_stack(list(features.values()))
    z = np.log(y + y.mean() + 1e-6) - np.log(2)
    for _ in range(_NEWTON_STEPS):
        rate = np.exp(z)
        curvature = x.T @ (x * rate[:, None]) + np.eye(len(features))
        weights = np.linalg.solve(curvature, x.T @ (rate * z + y - rate))
        z = x @ weights
    return dict(zip(features, weights.round(4).tolist(), strict=True)), z
