"""Another system's summaries, from a user's file, scored like ours."""

from collections.abc import Sequence

from datamodules.corpora.corpus import Split
from experiments._config.settings import Settings
from experiments._outputs import Outputs
from experiments._systems.base import Documents, Record, Summaries, System
from stas_core import UserError


class Outside(System[Documents]):
    is_seeded = False

    def __init__(self, settings: Settings, data: Documents, outputs: Outputs) -> None:
        super().__init__(settings, data)
        self._outputs = outputs

    def recipe(self, split: Split) -> Record:
        return {"method": "outside", "outputs": self._outputs.digest}

    def facts(self, split: Split) -> Record:
        return {"outputs": self._outputs.digest}

    def lack(self, split: Split) -> str | None:
        """A file may leave out a whole split, but no part of one: rows share their documents."""
        documents, source = self.data.documents(split), self._outputs.source
        missing = [each.id for each in documents if each.id not in self._outputs.by_id]
        if len(missing) == len(documents):
            return f"{source} has none of the {split} articles, whose ids are like '{missing[0]}'."
        if missing:
            raise UserError(
                f"{source} lacks {len(missing):,} of the table's {len(documents):,} {split} "
                f"articles, such as '{missing[0]}'. Add them: selections.jsonl lists the ids."
            )
        self._summarize(split)  # which checks the sentence numbers
        return None

    def summaries(self, split: Split, rows: Sequence[int]) -> list[Sequence[str]]:
        return [self._outputs.summary(self.data.documents(split)[row]) for row in rows]

    def _summarize(self, split: Split) -> Summaries:
        documents = list(self.data.documents(split))
        picks = [self._outputs.by_id[document.id].selected for document in documents]
        choices = {"picks": picks, "tied": [False] * len(picks)}
        return list(map(self._outputs.summary, documents)), choices
