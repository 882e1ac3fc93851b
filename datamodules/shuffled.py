"""Tokenised documents with the sentences of each window in a seeded, random order."""

import numpy as np

from datamodules.token_file import TokenDocument, TokenFile


def shuffled_order(seed: int, window: int, sentences: int) -> np.ndarray:
    """Place k of the shuffled window holds the sentence `order[k]`."""
    return np.random.default_rng([seed, window]).permutation(sentences)


class ShuffledTokens(TokenFile):
    def __init__(self, tokens: TokenFile, seed: int) -> None:
        super().__init__(*tokens._folders)
        self._seed = seed

    def __reduce__(self) -> tuple[type, tuple]:
        return ShuffledTokens, (TokenFile(*self._folders), self._seed)

    def __getitem__(self, index: int) -> TokenDocument:
        window = super().__getitem__(index)
        order = shuffled_order(self._seed, index, len(window.sentences))
        vectors = None if window.vectors is None else window.vectors[order]
        return TokenDocument([window.sentences[i] for i in order], vectors)
