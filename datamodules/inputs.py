"""A model's input, from documents to cached token ids and sentence vectors. Loads without torch."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from datamodules.bylines import without_byline
from datamodules.pretrained import pretrained_identity
from datamodules.subwords import Reader, load_tokenizer
from datamodules.token_file import TokenFile, write_tokens
from stas_core import Document
from stas_core.console import progress
from stas_core.store import Entry, Store

Embed = Callable[[Path, TokenFile], None]  # writes a frozen encoder's vectors into a folder


@dataclass(frozen=True)
class Source:
    """Documents that are read only when needed."""

    fingerprint: str
    load: Callable[[], Sequence[Document]]


class ModelInputs:
    def __init__(
        self,
        store: Store,
        source: Source,
        reader: Reader,
        embed: Embed,
        *,
        training: bool,
        whole: bool = False,
        skip_bylines: bool = False,
    ) -> None:
        """With `whole`, a long document is read in several windows instead of being cut."""
        self._source, self._reader, self._embed, self._whole = source, reader, embed, whole
        self._skip_bylines = skip_bylines
        self._limits = reader.limits if training else reader.limits.for_ranking()
        self.tokens = store.entry(
            "tokens",
            version=1,
            documents=source.fingerprint,
            encoder=pretrained_identity(reader.encoder),
            limits=asdict(self._limits),
            whole=whole,
            skip_bylines=skip_bylines,
        )
        self.vectors: Entry | None = None
        if reader.frozen:
            self.vectors = store.entry(
                "vectors", version=1, tokens=self.tokens.fingerprint, layers=reader.encoder_layers
            )
        self.fingerprint = (self.vectors or self.tokens).fingerprint

    def open_tokens(self) -> TokenFile:
        return TokenFile(self.tokens.ensure(self._tokenise))

    def open(self) -> TokenFile:
        tokens = self.open_tokens()
        if self.vectors is None:
            return tokens
        vectors = self.vectors.ensure(lambda folder: self._embed(folder, tokens))
        return TokenFile(self.tokens.path, vectors)

    def _tokenise(self, folder: Path) -> None:
        tokenizer = load_tokenizer(self._reader.encoder)
        documents: Iterable[Document] = progress(self._source.load(), "Tokenising", unit="doc")
        if self._skip_bylines:
            documents = map(without_byline, documents)
        write_tokens(folder, documents, tokenizer, self._limits, self._whole)
