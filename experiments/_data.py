"""The corpus that a request names, and its splits as documents and as a model's input."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from datamodules.corpora.corpus import OWN_CORPUS, SPLITS, Corpus, CorpusUnavailable, Split
from datamodules.corpora.hub import download_cnndm
from datamodules.corpora.layouts import NYT_LAYOUTS, bundled_sample, open_corpus, open_nyt
from datamodules.documents import DocumentFile
from datamodules.fiction.corpus import FictionCorpus, download_squality
from datamodules.fiction.layouts import OwnStories, bundled_stories, open_fiction, origin_of
from datamodules.fiction.stories import StoriesAsArticles
from datamodules.inputs import Embed, ModelInputs, TokenFile
from datamodules.own.corpus import OwnArticles
from datamodules.own.rows import Options
from datamodules.sample import Sample
from datamodules.subwords import Reader
from datamodules.text.processor import TextRecipe
from experiments._config.request import Request, S
from experiments._config.settings import Settings
from reports.scale import DATASETS, PAPER_ARTICLES, origin_notes
from stas_core import UserError
from stas_core.console import notice
from stas_core.files import user_path
from stas_core.store import Store

SAMPLE_WARNING = (
    "This ran on the bundled sample of invented, model-written articles. "
    "It shows the pipeline, not the paper."
)
_HUB_TRAINING_ARTICLES = 287_113  # the paper's CNN/DailyMail, less the stories with no text
_counted: set[tuple[Path, str, str]] = set()  # the tables of one run each open the corpus


class Data(Sample):
    def __init__(
        self, settings: Settings, corpus: Corpus, store: Store, *, warns: bool = False
    ) -> None:
        """`warns` is for a command's own data, so that its workers and probes do not repeat it."""
        data = settings.data
        super().__init__(
            corpus,
            store,
            sizes={split: size for split in SPLITS if (size := getattr(data, split)) != "all"},
            seed=data.seed,
            text=TextRecipe(settings.text, data.ptb),
            skip_bylines=data.skip_bylines,
        )
        self.settings, self._warns = settings, warns

    def documents(self, split: Split, at_most: int | str | None = "all") -> DocumentFile:
        documents = super().documents(split, at_most)
        if self._warns:
            self._warn_of_count(split, documents.available)
        return documents

    def inputs(
        self, split: Split, reader: Reader, embed: Embed | None = None, **options: Any
    ) -> ModelInputs:
        def on_the_device(folder: Path, tokens: TokenFile) -> None:
            from experiments._networks.launch import resolve_devices
            from lightning_modules.nn.pretrained import write_vectors

            write_vectors(folder, tokens, reader, resolve_devices(self.settings).accelerator)

        return super().inputs(split, reader, embed or on_the_device, **options)

    def module(self, task: Any) -> Any:
        """The DataModule of this corpus."""
        from datamodules.modules import DATA_MODULES

        return DATA_MODULES[self.settings.dataset].over(self, task, self.settings.trainer.workers)

    def _warn_of_count(self, split: Split, count: int) -> None:
        dataset = self.settings.dataset
        key = (self.store.root, dataset, self.corpus.fingerprint(split))
        if self.corpus.is_sample or count == PAPER_ARTICLES[dataset][split] or key in _counted:
            return
        is_downloaded = self.settings.data.cnndm is None  # then a profile may want just one shard
        is_from_hub = is_downloaded or count == _HUB_TRAINING_ARTICLES
        if (dataset, split) == ("cnndm", "train") and is_from_hub:
            return
        _counted.add(key)
        twins = [
            DATASETS[name] for name, counts in PAPER_ARTICLES.items() if counts[split] == count
        ]
        notice(
            f"warning: the {DATASETS[dataset]} {split} split in {self.corpus.folder} has {count:,} "
            f"articles, and the paper's has {PAPER_ARTICLES[dataset][split]:,}. "
            + (
                f"That is the count of the {twins[0]} corpus: check data.{dataset}."
                if twins
                else "Scores may differ from the published ones for that reason alone."
            )
            + (f" {OWN_CORPUS}" if not twins and self.corpus.layout in ("csv", "parquet") else "")
        )


def open_data(
    request: Request[S], splits: Sequence[Split], store: Store
) -> tuple[Request[S], Data]:
    """The request comes back changed if `quick` had to replace CNN/DailyMail with the sample."""
    settings = request.settings()
    try:
        corpus = _find_corpus(settings, splits, store)
    except CorpusUnavailable as error:
        if settings.profile != "quick" or settings.dataset != "cnndm":
            raise
        notice(
            f"{error}\nGoing on with the bundled sample, which shows the pipeline, not the paper."
        )
        request, corpus = request.implying({"data.bundled": True}), bundled_sample()
    for split in splits:
        corpus.fingerprint(split)  # a missing split is reported before any long work
    if isinstance(corpus, OwnArticles):
        announce_origin(corpus.name, corpus.record())
    elif isinstance(corpus, StoriesAsArticles):
        if settings.data.own:
            notice("dataset=fiction does not read data.own. Give stories as data.fiction=PATH.")
        announce_origin(corpus.stories.name, origin_of(corpus.stories, store))
    return request, Data(
        request.settings(), corpus, store, warns=settings.dataset in PAPER_ARTICLES
    )


def announce_origin(name: str, record: Mapping[str, Any]) -> None:
    for note in origin_notes(name, record):
        notice(note)


def find_corpus(settings: Settings, splits: Sequence[Split]) -> Corpus:
    return _find_corpus(settings, splits, Store(settings.cache_folder))


def find_stories(settings: Settings) -> FictionCorpus:
    if settings.data.bundled:
        return bundled_stories()
    if settings.data.fiction is not None:
        options, seed, store = _options(settings), settings.data.seed, Store(settings.cache_folder)
        return open_fiction(
            Path(settings.data.fiction), seed, lambda path: OwnStories(path, options, seed, store)
        )
    return download_squality(settings.cache_folder / "squality")


def _find_corpus(settings: Settings, splits: Sequence[Split], store: Store) -> Corpus:
    path = getattr(settings.data, settings.dataset)
    if settings.dataset == "fiction":
        return StoriesAsArticles(store, find_stories(settings), settings.text)
    if settings.data.bundled:
        return bundled_sample()
    if settings.dataset == "own":
        if path is None:
            raise UserError("dataset=own needs a corpus. Give its file or folder as data.own=PATH.")
        return OwnArticles(Path(path), _options(settings), settings.data.seed, store)
    if _options(settings) != Options() and not (settings.data.own or settings.data.fiction):
        raise UserError(
            f"the settings for columns and shares are not for {DATASETS[settings.dataset]}. "
            f"{OWN_CORPUS}"
        )
    if path is not None:
        is_nyt = settings.dataset == "nyt"
        corpus = open_nyt(Path(path), store) if is_nyt else open_corpus(Path(path))
        _check_not_both(settings, corpus)
        return corpus
    if settings.dataset == "nyt":
        raise CorpusUnavailable(
            "the New York Times corpus is licensed, so it cannot be downloaded. Give as "
            f"data.nyt=PATH a folder with {NYT_LAYOUTS}."
        )
    articles = settings.data.train
    return download_cnndm(splits, None if articles == "all" else articles)


def _options(settings: Settings) -> Options:
    return Options(**{each.name: getattr(settings.data, each.name) for each in fields(Options)})


def _check_not_both(settings: Settings, corpus: Corpus) -> None:
    """Nothing in an <S_SEP> folder says which corpus it holds, but it holds only one."""
    paths = (settings.data.cnndm, settings.data.nyt)
    folder = corpus.folder.resolve()
    if corpus.layout == "stas" and all(p and user_path(p).resolve() == folder for p in paths):
        raise UserError(
            f"data.cnndm and data.nyt both name {corpus.folder}, which holds one corpus. Leave "
            "out the one that it is not."
        )
