"""The corpus that a request names, split by split: articles, or stories with their tags."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from datamodules.corpora.corpus import OWN_CORPUS, SPLITS, Corpus, CorpusUnavailable, Split
from datamodules.corpora.hub import download_cnndm
from datamodules.corpora.layouts import NYT_LAYOUTS, bundled_sample, open_corpus, open_nyt
from datamodules.documents import DocumentFile
from datamodules.fiction.corpus import FictionCorpus, download_squality
from datamodules.fiction.english import english_entry, load_english
from datamodules.fiction.layouts import OwnStories, bundled_stories, open_fiction, origin_of
from datamodules.fiction.stories import StoriesAsArticles, StoryFile, open_stories, story_entry
from datamodules.inputs import ModelInputs, TokenFile
from datamodules.own.corpus import OwnArticles
from datamodules.own.rows import Options
from datamodules.sample import Sample
from datamodules.subwords import Reader
from datamodules.text.processor import TextRecipe
from experiments.config.request import Request, S
from experiments.config.settings import Settings
from experiments.training.launch import give_stanza_its_device, resolve_devices
from reports.conditions import DATASETS, PAPER_ARTICLES, origin_notes
from stas_core import Document, RunError, UserError
from stas_core.console import notice
from stas_core.document import English, Story
from stas_core.files import user_path
from stas_core.store import Entry, Store

T = TypeVar("T")

SAMPLE_WARNING = (
    "This ran on the bundled sample of invented, model-written articles. "
    "It shows the pipeline, not the paper."
)
STORIES_WARNING = SAMPLE_WARNING.replace("articles", "stories and summaries")
_HUB_TRAINING_ARTICLES = 287_113  # the paper's CNN/DailyMail, less the stories with no text
_counted: set[tuple[Path, str, str]] = set()  # the tables of one run each open the corpus


class _Splits:
    """Training summaries are closed to a row unless its method declares that it is supervised.

    That guards against accidents. Code that opens the corpus itself can read anything.
    """

    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings, self.store, self.supervised = settings, store, False
        self._shared: dict[Any, Any] = {}
        give_stanza_its_device(settings)

    def for_row(self, settings: Settings, *, supervised: bool) -> Self:
        own = copy(self)
        own.settings, own.supervised = settings, supervised
        return own

    def shared(self, key: Any, make: Callable[[], T]) -> T:
        """What is made once, for all the rows of a run."""
        if key not in self._shared:
            self._shared[key] = make()
        return self._shared[key]

    def check_supervised(self) -> None:
        if not self.supervised:
            raise RunError("a method that is not declared supervised asked for training summaries.")


class Articles(_Splits):
    """The run's samples of news, or of stories in the form that the networks read."""

    def __init__(
        self, settings: Settings, corpus: Corpus, store: Store, *, warns: bool = False
    ) -> None:
        """`warns` is for a command's own data, so that its workers and probes do not repeat it."""
        super().__init__(settings, store)
        self.corpus, self._warns, self._share = corpus, warns, 1.0
        self.recipe = TextRecipe(settings.text, settings.data.ptb)

    @property
    def articles(self) -> Self:
        return self

    @property
    def sample(self) -> Sample:
        data = self.settings.data
        sizes = {split: size for split in SPLITS if (size := getattr(data, split)) != "all"}
        options = {
            "sizes": sizes,
            "seed": data.seed,
            "text": self.recipe,
            "skip_bylines": data.skip_bylines,
        }
        sample = self.shared(repr(options), lambda: Sample(self.corpus, self.store, **options))  # type: ignore[arg-type]
        return (sample if self.supervised else sample.unsupervised()).with_share(self._share)

    def size(self, split: Split, at_most: int | str = "all") -> int | None:
        return self.sample.size(split, at_most)

    def entry(self, split: Split, at_most: int | str = "all") -> Entry:
        return self.sample.entry(split, at_most)

    def documents(self, split: Split, at_most: int | str = "all") -> DocumentFile:
        documents = self.sample.documents(split, at_most)
        if self._warns:
            self._warn_of_count(split, documents.available)
        return documents

    def with_share(self, share: float) -> Self:
        """For a network that trains on the `inputs` of only this share of the training sample."""
        view = copy(self)
        view._share = share
        return view

    def inputs(
        self, split: Split, reader: Reader, *, whole: bool = False, at_most: int | str = "all"
    ) -> ModelInputs:
        def embed(folder: Path, tokens: TokenFile) -> None:
            from lightning_modules.nn.pretrained import write_vectors

            write_vectors(folder, tokens, reader, resolve_devices(self.settings).accelerator)

        return self.sample.inputs(split, reader, embed, whole=whole, at_most=at_most)

    def module(self, task: Any) -> Any:
        """The DataModule of this corpus."""
        from datamodules.modules import DATA_MODULES

        kind = DATA_MODULES[self.settings.dataset]
        return kind.over(self.sample, task, self.settings.trainer.workers)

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


class Stories(_Splits):
    """Each split is loaded once, as the scorers remember what they derive from each Story."""

    def __init__(self, settings: Settings, corpus: FictionCorpus, store: Store) -> None:
        super().__init__(settings, store)
        self.corpus = corpus
        self._brown = user_path(settings.data.brown) if settings.data.brown else None
        self.english_entry = english_entry(store, self._brown, settings.text)
        self._articles = Articles(settings, StoriesAsArticles(store, corpus, settings.text), store)

    @property
    def articles(self) -> Articles:
        return self._articles.for_row(self.settings, supervised=self.supervised)

    @property
    def english(self) -> English:
        return self.shared(
            "english", lambda: load_english(self.store, self._brown, self.settings.text)
        )

    @cached_property
    def origin(self) -> dict[str, Any]:
        return origin_of(self.corpus, self.store)

    def entry(self, split: Split) -> Entry:
        return story_entry(self.store, self.corpus, split, self.settings.text)

    def file(self, split: Split) -> StoryFile:
        arguments = self.store, self.corpus, split, self.settings.text
        return self.shared(("file", split), lambda: open_stories(*arguments))

    def documents(self, split: Split) -> list[Document]:
        """With their summaries."""
        if split == "train":
            self.check_supervised()
        return self.shared(("documents", split), self.file(split).documents)

    def summarized(self, split: Split) -> list[Story]:
        """With their summaries, to learn from or to be measured against."""
        if split == "train":
            self.check_supervised()
        return self.shared(("summarized", split), self.file(split).stories)

    def stories(self, split: Split) -> list[Story]:
        """As a scorer is given them: with no summary."""

        def load() -> list[Story]:
            return [
                Story(replace(each.document, references=()), each.paragraph_starts, each.tagged)
                for each in self.file(split).stories()
            ]

        return self.shared(("stories", split), load)


Data = Articles | Stories


def open_articles(
    request: Request[S], splits: Sequence[Split], store: Store
) -> tuple[Request[S], Articles]:
    """The request comes back changed if `quick` had to replace CNN/DailyMail with the sample."""
    settings = request.settings
    try:
        corpus = find_corpus(settings, splits, store)
    except CorpusUnavailable as error:
        if settings.profile != "quick" or settings.dataset != "cnndm":
            raise
        notice(
            f"{error}\nGoing on with the bundled sample of invented articles. The results only "
            "demonstrate the pipeline, not the paper's findings."
        )
        request, corpus = request.implying({"data.bundled": True}), bundled_sample()
    for split in splits:
        corpus.fingerprint(split)  # a missing split is reported before any long work
    if isinstance(corpus, OwnArticles):
        _announce_origin(corpus.name, corpus.record())
    elif isinstance(corpus, StoriesAsArticles):
        if settings.data.own:
            notice("dataset=fiction does not read data.own. Give stories as data.fiction=PATH.")
        _announce_origin(corpus.stories.name, origin_of(corpus.stories, store))
    return request, Articles(
        request.settings, corpus, store, warns=settings.dataset in PAPER_ARTICLES
    )


def open_fiction_stories(
    request: Request[S], splits: Sequence[Split], store: Store
) -> tuple[Request[S], Stories]:
    """As `open_articles`."""
    try:
        corpus = find_stories(request.settings)
    except CorpusUnavailable as error:
        if request.settings.profile != "quick":
            raise
        notice(
            f"{error}\nGoing on with the bundled stories, which are invented. The results only "
            "demonstrate the pipeline, not the paper's findings."
        )
        request, corpus = request.implying({"data.bundled": True}), bundled_stories()
    if "validation" in splits and corpus.has("test") and not corpus.has("validation"):
        raise UserError(
            f"{corpus.folder} has no validation stories. Add some, or set splits=test and "
            "sweep.trials=0."
        )
    for split in splits:
        corpus.fingerprint(split)
    stories = Stories(request.settings, corpus, store)
    _announce_origin(corpus.name, stories.origin)
    return request, stories


def find_stories(settings: Settings) -> FictionCorpus:
    if settings.data.bundled:
        return bundled_stories()
    if settings.data.fiction is not None:
        options, seed, store = _options(settings), settings.data.seed, Store(settings.cache_folder)
        return open_fiction(
            Path(settings.data.fiction), seed, lambda path: OwnStories(path, options, seed, store)
        )
    return download_squality(settings.cache_folder / "squality")


def find_corpus(settings: Settings, splits: Sequence[Split], store: Store | None = None) -> Corpus:
    store = store or Store(settings.cache_folder)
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
            "the data.* settings for column names and split shares do not apply to "
            f"{DATASETS[settings.dataset]}. Give a corpus of your own as data.own=PATH."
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


def _announce_origin(name: str, record: Mapping[str, Any]) -> None:
    for note in origin_notes(name, record):
        notice(note)


def _options(settings: Settings) -> Options:
    return Options(**{each.name: getattr(settings.data, each.name) for each in fields(Options)})


def _check_not_both(settings: Settings, corpus: Corpus) -> None:
    """Nothing in an <S_SEP> folder says which corpus it holds, but it holds only one."""
    paths = (settings.data.cnndm, settings.data.nyt)
    folder = corpus.folder.resolve()
    if corpus.layout == "stas" and all(p and user_path(p).resolve() == folder for p in paths):
        raise UserError(
            f"data.cnndm and data.nyt both name {corpus.folder}, which holds one corpus. Keep only "
            "the setting that matches that corpus."
        )
