"""The corpus that a request names, and its splits as documents and as a model's input."""

from collections.abc import Sequence
from pathlib import Path

from datamodules._corpora import Corpus, CorpusUnavailable, Split, open_corpus
from datamodules._corpora.hub import download_cnndm
from datamodules._corpora.sample import bundled_sample
from datamodules._documents import DocumentFile, document_entry, load_documents
from datamodules._inputs import ModelInputs, Source
from datamodules._subwords import Reader
from datamodules._text import TextRecipe
from datamodules._token_file import TokenFile
from experiments._request import Request, S
from experiments._settings import Settings
from stas_core import UserError
from stas_core._console import notice
from stas_core._store import Entry, Store

SAMPLE_WARNING = (
    "This ran on the bundled sample of invented, model-written articles. "
    "It shows the pipeline, not the paper."
)


class Data:
    def __init__(self, settings: Settings, corpus: Corpus, store: Store) -> None:
        self.settings, self.corpus, self.store = settings, corpus, store
        self.recipe = TextRecipe(settings.text, settings.data.ptb)
        self._loaded: dict[tuple[Split, int | None], DocumentFile] = {}

    def size(self, split: Split, at_most: int | str = "all") -> int | None:
        """How many articles are sampled. None is all of them."""
        limits = (getattr(self.settings.data, split), at_most)
        return min((limit for limit in limits if isinstance(limit, int)), default=None)

    def entry(self, split: Split, at_most: int | str = "all") -> Entry:
        size, seed = self.size(split, at_most), self.settings.data.seed
        return document_entry(self.store, self.corpus, split, size, seed, self.recipe)

    def documents(self, split: Split, at_most: int | str = "all") -> DocumentFile:
        size, seed = self.size(split, at_most), self.settings.data.seed
        if (split, size) not in self._loaded:
            documents = load_documents(self.store, self.corpus, split, size, seed, self.recipe)
            self._loaded[split, size] = documents
        return self._loaded[split, size]

    def inputs(
        self, split: Split, reader: Reader, *, whole: bool = False, at_most: int | str = "all"
    ) -> ModelInputs:
        def embed(folder: Path, tokens: TokenFile) -> None:
            from experiments._launch import resolve_devices
            from lightning_modules._frozen_encoders import write_vectors

            write_vectors(folder, tokens, reader, resolve_devices(self.settings).accelerator)

        fingerprint = self.entry(split, at_most).fingerprint
        source = Source(fingerprint, lambda: self.documents(split, at_most))
        training = split == "train"
        skip = training and self.settings.data.skip_bylines
        return ModelInputs(
            self.store, source, reader, embed, training=training, whole=whole, skip_bylines=skip
        )


def open_data(
    request: Request[S], splits: Sequence[Split], store: Store
) -> tuple[Request[S], Data]:
    """The request comes back changed if `quick` had to fall back on the bundled sample."""
    try:
        corpus = find_corpus(request.settings(), splits)
    except CorpusUnavailable as error:
        if request.settings().profile != "quick":
            raise
        notice(
            f"{error}\nGoing on with the bundled sample, which shows the pipeline, not the paper."
        )
        request, corpus = request.implying({"data.bundled": True}), bundled_sample()
    for split in splits:
        corpus.fingerprint(split)  # a missing split is reported before any long work
    return request, Data(request.settings(), corpus, store)


def find_corpus(settings: Settings, splits: Sequence[Split]) -> Corpus:
    path = getattr(settings.data, settings.dataset)
    if settings.data.bundled:
        return bundled_sample()
    if path is not None:
        return open_corpus(Path(path))
    if settings.dataset == "nyt":
        raise UserError(
            "the New York Times corpus is licensed, so it cannot be downloaded. Give as "
            "data.nyt=PATH a folder in the <S_SEP> layout (see docs/data.md)."
        )
    articles = settings.data.train
    return download_cnndm(splits, None if articles == "all" else articles)
