"""What the learned rates are predicted from: features of sentences, of stems and of pairs."""

from collections.abc import Sequence

import numpy as np

from evaluation.ragged import places_within
from summarizers.coverage.faults import KINDS, Faults
from summarizers.coverage.terms import Terms, stem_of

Features = dict[str, np.ndarray]

_WORDS = {
    "first person": "i me my we us our you your",
    "attribution": "said told added says",
}


def earliness(terms: Terms) -> np.ndarray:
    """[sentences]: the weight of a mention, by its sentence's position."""
    return (terms.position / 3 + 1) ** -0.7


def weights(terms: Terms) -> np.ndarray:
    """[terms]: each one's early mentions, as a percentage of its article's tokens'."""
    early = earliness(terms)
    whole = np.bincount(terms.text_of_sentence, early * terms.lengths)
    return 100 * terms.total(early[terms.sentence]) / whole[terms.text]


class Described:
    """Some texts, with each term's row of the priors. A stage reads the rates of those before."""

    def __init__(self, terms: Terms, faults: Faults, priors: np.ndarray, articles: int) -> None:
        self.terms, self._faults = terms, faults
        self._first = np.empty(len(terms), int)  # each term's first mention
        self._first[terms.term[::-1]] = np.arange(len(terms.term))[::-1]
        having, reached, weight, observed, early, copied = priors.T
        self._idf = np.log((articles + 1) / (having + 1))
        self._weight = weights(terms)
        is_pair = np.arange(len(terms)) >= terms.singles
        usual = np.where(is_pair, 0.28, 0.48)
        self._priors = {
            "idf": self._idf,
            "reached": (reached + usual) / (having + 5),
            "surplus": np.log((observed + 2 * usual) / (weight + 2)),
            "company": np.log((copied + 1.6) / (early + 10)),
        }
        self._priors["expected"] = self._weight * np.exp(self._priors["surplus"])
        self._sentences = self._of_sentences()

    def of_sentences(self) -> Features:
        own = self._sentences
        around = ("length", "centrality", "speech", "expected pairs", "company of stems", "new")
        return own | self._neighbours({key: own[key] for key in around})

    def of_stems(self, copied: np.ndarray) -> Features:
        """`copied` is the predicted share of each sentence's pairs that the summary has."""
        terms, n = self.terms, self.terms.singles
        own = self._of_terms(slice(n), copied)
        starts = (places_within(terms.lengths) == 0) * 1.0
        shapes = np.array(
            [(w[0].isupper(), w[0].isdigit(), len(w)) for w in terms.spellings], float
        )
        capital, digit, letters = shapes.reshape(-1, 3)[terms.spelling].T
        pairs, count = self._priors["expected"][n:], terms.counts[:n]
        return own | {
            "capital": terms.over_tokens(capital * (1 - starts)) / count,
            "digit": terms.over_tokens(digit) / count,
            "letters": terms.over_tokens(letters) / count,
            "opens": terms.over_tokens(starts) / count,
            "pairs before": np.bincount(terms.right, pairs, n),
            "pairs after": np.bincount(terms.left, pairs, n),
            "kinds before": np.bincount(terms.right, minlength=n) / count,
            "kinds after": np.bincount(terms.left, minlength=n) / count,
        }

    def of_pairs(self, copied: np.ndarray, stems: np.ndarray) -> Features:
        terms, n = self.terms, self.terms.singles
        own = self._of_terms(slice(n, None), copied)
        counts = terms.counts
        each = stems / counts[:n]
        for key, values in {
            "rate": stems,
            "ratio": each,
            "count": counts,
            "idf": self._idf,
        }.items():
            own |= {f"left {key}": values[terms.left], f"right {key}": values[terms.right]}
        left, right = counts[n:] * each[terms.left], counts[n:] * each[terms.right]
        of_token = np.pad(np.log(each)[terms.term[: len(terms.spelling)]], (1, 2))
        start = terms.pair_start[self._first[n:] - len(terms.spelling)]
        place = places_within(terms.lengths)[start]
        after = self._sentences["length"][terms.sentence[start]] - place - 2
        return own | {
            "lesser share": np.minimum(left, right),
            "greater share": np.maximum(left, right),
            "lesser rate": np.minimum(own["left rate"], own["right rate"]),
            "ratio before": np.where(place > 0, of_token[start], 1),
            "ratio after": np.where(after > 0, of_token[start + 3], 1),
            "sentence's stems": self._mean(each)[terms.sentence[start]],
        }

    def _of_terms(self, part: slice, copied: np.ndarray) -> Features:
        terms, of = self.terms, self._sentences
        first = terms.sentence[self._first[part]]
        places = places_within(terms.lengths)
        place = np.concatenate([places, places[terms.pair_start]])
        mentions = np.flatnonzero((terms.term >= terms.singles) == bool(part.start))
        term, sentence = terms.term[mentions] - (part.start or 0), terms.sentence[mentions]

        def total(values: np.ndarray) -> np.ndarray:
            return np.bincount(term, values, len(first))

        best, last = np.zeros(len(first)), np.zeros(len(first), int)
        np.maximum.at(best, term, copied[sentence])
        last[term] = terms.position[sentence]
        whole = np.bincount(terms.text_of_sentence, copied * terms.lengths)[terms.text[part]]
        count, weighted = terms.counts[part], total(copied[sentence])
        kept = ("position", "along", "length", "centrality", "speech", "tokens", "sentences")
        return {
            **{key: values[part] for key, values in self._priors.items()},
            **{key: of[key][first] for key in kept},
            "count": count,
            "in 3": total(terms.position[sentence] < 3),
            "in 10": total(terms.position[sentence] < 10),
            "last": last / of["sentences"][first],
            "weight": self._weight[part],
            "central": total(of["centrality"][sentence]),
            "spoken": total(of["speech"][sentence]) / count,
            "place": place[self._first[part]],
            "place from end": of["length"][first] - place[self._first[part]],
            "copied": weighted,
            "copied × surplus": weighted / whole * np.exp(self._priors["surplus"][part]),
            "copied early": total(copied[sentence] / (1 + place[mentions] / 15)),
            "copied first": copied[first],
            "copied best": best,
            "copied in all": whole,
        }

    def _of_sentences(self) -> Features:
        terms, text = self.terms, self.terms.text_of_sentence
        first = terms.sentence[self._first]
        position, counts, idf = terms.position[first], terms.counts, self._idf
        content = self._mean(idf).clip(0.01)
        marks = [[each.count(mark) for mark in ",:("] for each in terms.sentences]
        own = {
            "position": terms.position,
            "along": terms.position / terms.sizes[text],
            "sentences": terms.sizes[text],
            "tokens": np.bincount(text, terms.lengths)[text],
            "length": terms.lengths,
            "speech": self._faults.speech,
            **dict(zip(KINDS[1:], self._faults.found.T[1:], strict=True)),
            **dict(zip(("commas", "colons", "brackets"), np.array(marks).T, strict=True)),
            **{name: self._mean(self._is_among(words.split())) for name, words in _WORDS.items()},
            "digits": self._mean(np.array([s[0].isdigit() for s in terms.stems], bool)[terms.stem]),
            "content": content,
            "centrality": self._mean(idf * np.log(counts)) / content,
            "recurring": self._mean(idf * (counts > 1)) / content,
            "recurring pairs": self._mean(idf * (counts > 1), pairs=True),
            "in the first": self._mean(idf * (position == 0)) / content,
            "in the lead": self._mean(idf * (position < 3)) / content,
        }
        for key, values in {"new": idf, "introduces": idf * np.log(counts)}.items():
            own[key] = self._in_first(first, values) / content / terms.lengths.clip(1)
        for key in ("reached", "surplus", "company"):
            own[f"{key} of stems"] = self._mean(self._priors[key])
            own[f"{key} of pairs"] = self._mean(self._priors[key], pairs=True)
        each = self._priors["expected"] / counts
        own |= {"expected stems": self._mean(each), "expected pairs": self._mean(each, pairs=True)}
        opens = places_within(terms.lengths) == 0
        own["company of the opening"] = np.zeros(len(text))
        opening = terms.term[: len(opens)][opens]
        own["company of the opening"][terms.lengths > 0] = self._priors["company"][opening]
        for key in ("centrality", "length", "company of stems"):
            own[f"relative {key}"] = own[key] - (np.bincount(text, own[key]) / terms.sizes)[text]
        return own

    def _in_first(self, first: np.ndarray, of_terms: np.ndarray) -> np.ndarray:
        """[sentences]: the sum over the stems that each is the first to hold."""
        n = self.terms.singles
        return np.bincount(first[:n], of_terms[:n], len(self.terms.lengths))

    def _mean(self, of_terms: np.ndarray, *, pairs: bool = False) -> np.ndarray:
        return self.terms.mean_over_sentences(of_terms, pairs=pairs)

    def _is_among(self, words: Sequence[str]) -> np.ndarray:
        wanted = set(map(stem_of, words))
        return np.array([stem in wanted for stem in self.terms.stems], bool)[self.terms.stem]

    def _neighbours(self, features: Features) -> Features:
        position = self.terms.position
        is_last = position == self.terms.sizes[self.terms.text_of_sentence] - 1
        found = {}
        for key, values in features.items():
            found[f"previous {key}"] = np.where(position == 0, -9, np.roll(values, 1))
            found[f"next {key}"] = np.where(is_last, -9, np.roll(values, -1))
        return found
