"""A function as a method, and what it shares with a LightningModule: outputs become summaries."""

import inspect
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from datamodules.corpora.corpus import Split
from experiments.config.request import Request
from experiments.config.settings import Genre, SelectorName
from experiments.config.table import Row
from experiments.methods.base import Method, Record, Setup, Summaries, System, extracts, written
from experiments.methods.cached import Cached
from experiments.methods.stories import ScoreAndSelect, StoryScorer, from_zero, story_settings
from experiments.methods.text import Choice, Length, Passage, TextMethod, best
from experiments.training.code import Code
from stas_core import Document, UserError
from stas_core.console import notice, progress
from stas_core.summary import read_output
from summarizers.selection import Selector

Output = np.ndarray | list[str]  # one score for each sentence, or a text's sentences


class OwnMethod(Method):
    """Its options are its code's keyword arguments."""

    def __init__(self, row: Row, request: Request[Any], genre: Genre | None, code: Code) -> None:
        self.code = code
        super().__init__(row, request, genre)

    @abstractmethod
    def parameters(self) -> Mapping[str, inspect.Parameter]: ...

    @property
    def arguments(self) -> dict[str, Any]:
        return {name: value for name, value in self.options.items() if name in self.parameters()}

    def declared(self) -> dict[str, Any]:
        own = {name: _hint_of(each) for name, each in self.parameters().items()}
        if self.genre == "fiction" and "selector" in own:
            raise UserError(
                "on stories, the option name `selector` is reserved by the suite. Rename that "
                f"parameter of {self.code.name}."
            )
        return own | ({"selector": SelectorName} if self.genre == "fiction" else {})

    def identity(self) -> Record:
        return self.code.identity()

    def is_stale(self) -> bool:
        return self.code.is_stale()

    def remade(self, row: Row, request: Request[Any]) -> Any:
        return type(self)(row, request, self.genre, self.code)

    def last_tuned(self) -> dict[str, Any]:
        """For `summarize`: what the last study of this very code chose, less what was typed."""
        cached, identity = Cached(self.request), self.identity().items()
        tuned = cached.tuned(lambda study: identity <= study["objective"].items(), {})
        names = self.parameters().keys() - self.options.keys()
        tuned = tuned._replace(constants={k: v for k, v in tuned.constants.items() if k in names})
        if tuned.constants:
            notice(f"{self.code.name} uses {tuned}.")
        return tuned.constants

    def choice(self, output: Output, passage: Passage, length: Length, blocks: bool) -> Choice:
        if isinstance(output, list):
            return Choice([], np.zeros(0), generated=output or [""])
        return Choice(best(passage, output, length, passage.sentences if blocks else None), output)


class Function(OwnMethod):
    """From a `Document`, given without its summaries, to its sentences' scores or to text."""

    def __init__(self, row: Row, request: Request[Any], genre: Genre | None, code: Code) -> None:
        super().__init__(row, request, genre, code)
        given = {*self.options, *self.space}
        for name, each in self.parameters().items():
            if each.default is each.empty and name not in given and genre:
                raise UserError(f"{code.name} has no default for {name}. Give it as an option.")
        if getattr(code.value, "supervised", False):
            raise UserError(
                "a function cannot be supervised, because it is given no training summaries. Write "
                "the method as a LightningModule."
            )

    def parameters(self) -> Mapping[str, inspect.Parameter]:
        function = self.code.value
        named = list(inspect.signature(function).parameters.values())
        if not named or named[0].kind in (named[0].KEYWORD_ONLY, named[0].VAR_KEYWORD):
            raise UserError(f"{self.code.name} takes no document. Make that its first argument.")
        try:
            hints = get_type_hints(function)
        except (NameError, TypeError):  # such as a name that is imported only for a type checker
            hints = {}
        kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        return {
            p.name: p.replace(annotation=hints.get(p.name, Any))
            for p in named[1:]
            if p.kind in kinds
        }

    def default(self, key: str) -> Any:
        own = self.parameters().get(key)
        return super().default(key) if own is None else own.default

    def reads(self) -> tuple[str, ...]:
        return story_settings(self) if self.genre == "fiction" else ("rank.blocking",)

    def system(self, setup: Setup) -> System:
        outputs = _OfFunction(self, setup)
        return OnStories(self, setup, outputs) if self.genre == "fiction" else _OnNews(outputs)

    def for_text(self, name: str) -> TextMethod:
        arguments, blocks = self.last_tuned() | self.arguments, self.settings.rank.blocking
        for key, each in self.parameters().items():
            if each.default is each.empty and key not in arguments:
                raise UserError(f"{self.code.name} has no default for {key}. Give options.{key}=.")

        def choose(passage: Passage, length: Length) -> Choice:
            return self.choice(self.output(passage.document, arguments), passage, length, blocks)

        return TextMethod(choose)

    def output(self, document: Document, arguments: Mapping[str, Any]) -> Output:
        name = self.code.name
        with self.code.blamed(f" on document '{document.id}'"):
            result = self.code.value(replace(document, references=()), **arguments)
            output = read_output(
                list(result) if inspect.isgenerator(result) else result, document, name
            )
        if not isinstance(output, list) and not np.isfinite(output).all():
            raise UserError(
                f"{name} gave sentence {np.isfinite(output).argmin() + 1} of document "
                f"'{document.id}' a score that is not finite. Return finite numbers."
            )
        return output


class Outputs(StoryScorer):
    """What one's own code says of each document of a split."""

    def __init__(self) -> None:
        self.defaults, self.space = {}, {}

    @abstractmethod
    def of(self, split: Split) -> Sequence[Output]: ...

    def texts(self, split: Split) -> list[list[str]] | None:
        """None if they are scores."""
        texts = [each for each in self.of(split) if isinstance(each, list)]
        if 0 < len(texts) < len(self.of(split)):
            raise UserError(
                f"a method returned text for {len(texts):,} {split} documents and scores for the "
                "others. Return the same kind for all."
            )
        return texts or None

    def scores(self, split: Split, values: Mapping[str, Any], *, keep: bool) -> list[np.ndarray]:
        return [from_zero(np.asarray(each)) for each in self.of(split)]


class OnStories(ScoreAndSelect):
    """A text is scored as it is, whatever its length."""

    scorer: Outputs

    def _summarize(self, split: Split) -> Summaries:
        texts = self.scorer.texts(split)
        return written(texts) if texts else super()._summarize(split)


class _OfFunction(Outputs):
    def __init__(self, function: Function, setup: Setup) -> None:
        super().__init__()
        self.function, self.data = function, setup.data
        self._outputs: dict[Split, list[Output]] = {}

    def cache_key(self, split: Split) -> Record:
        return self.function.identity() | {"arguments": self.function.arguments}

    def of(self, split: Split) -> list[Output]:
        if split not in self._outputs:
            own, arguments = self.function, self.function.arguments
            documents = progress(self.data.documents(split), own.code.name, leave=False)
            self._outputs[split] = [own.output(document, arguments) for document in documents]
        return self._outputs[split]


class _OnNews(System):
    """The best three of all the sentences. Ties fall to the earlier one."""

    is_seeded = False

    def __init__(self, outputs: _OfFunction) -> None:
        super().__init__(outputs.data)
        self._outputs = outputs

    def recipe(self, split: Split) -> Record:
        return self._outputs.cache_key(split) | {"blocking": self.settings.rank.blocking}

    def facts(self, split: Split) -> Record:
        return {"ranking": self._outputs.function.arguments, "tuned": []}

    def _summarize(self, split: Split) -> Summaries:
        if texts := self._outputs.texts(split):
            return written(texts)
        documents, outputs = list(self.data.documents(split)), self._outputs.of(split)
        sizes = list(map(len, outputs))
        scores = np.full((len(sizes), max(sizes)), np.nan)
        for row, own in zip(scores, outputs, strict=True):
            row[: len(own)] = own
        selector = Selector(documents, sizes, blocking=self.settings.rank.blocking, decimals=None)
        selection = selector.select(scores)
        picks = [[i for i in row if i >= 0] for row in selection.picks.tolist()]
        return extracts(self.data, split, picks, tied=selection.tied.tolist())


def _hint_of(parameter: inspect.Parameter) -> Any:
    """A plain annotation, or else the default's type. A whole number may stand for any number."""
    plain = _plain(parameter.annotation)
    kind = type(parameter.default)
    return plain if plain is not Any else kind if kind in (bool, float, str) else Any


def _plain(hint: Any) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _plain(arguments[0])
    if hint in (bool, int, float, str, type(None)) or origin is Literal:
        return hint
    parts = [_plain(each) for each in arguments]
    if origin is list and parts in ([int], [float], [str]):
        return hint
    if origin in (Union, UnionType) and Any not in parts:
        return reduce(or_, parts)
    return Any
