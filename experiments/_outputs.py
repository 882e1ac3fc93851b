"""A user's file of another system's summaries, one JSON object for each document id."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from experiments._input_files import read_json_lines
from experiments._pairs import UNSPLIT, seems_unsplit, sentences_of
from stas_core import Document, UserError
from stas_core._console import notice
from stas_core._files import fingerprint, user_path

_SHAPE = '{"id": ID, "candidate": TEXT} or {"id": ID, "selected": [0, 4, 2]}'


class Output(NamedTuple):
    place: str
    candidate: list[str] | None
    selected: list[int] | None


@dataclass(frozen=True)
class Outputs:
    source: str
    by_id: dict[str, Output]
    digest: str

    def summary(self, document: Document) -> list[str]:
        place, candidate, selected = self.by_id[document.id]
        if selected is None:
            return candidate or []
        if max(selected, default=0) >= len(document.sentences):
            raise UserError(
                f"{place} selects sentence {max(selected)}, but the article has only "
                f'{len(document.sentences)} here, counted from 0. Give its text as "candidate".'
            )
        return [document.sentences[i] for i in selected]


def system_name(source: str) -> str:
    return re.sub(r"(\.jsonl?)?(\.gz)?$", "", Path(source).name, count=1, flags=re.IGNORECASE)


def read_outputs(source: str) -> Outputs:
    by_id: dict[str, Output] = {}
    unsplit = []
    for place, record in read_json_lines(str(user_path(source))):
        name = record.get("id")
        if type(name) not in (str, int) or ("candidate" in record) == ("selected" in record):
            raise UserError(f"{place} is not an output. Write each line as {_SHAPE}.")
        if (name := str(name)) in by_id:
            raise UserError(f"{place} repeats the id '{name}'. Give each article one summary.")
        by_id[name] = _output(place, record)
        unsplit += [place] * seems_unsplit(record.get("candidate"))
    if not by_id:
        raise UserError(f"{source} has no outputs. Write each line as {_SHAPE}.")
    if unsplit:
        notice(f"{unsplit[0]}: {UNSPLIT}")
    return Outputs(source, by_id, fingerprint({name: each[1:] for name, each in by_id.items()}))


def _output(place: str, record: dict[str, Any]) -> Output:
    if "candidate" in record:
        return Output(place, sentences_of(record["candidate"], f"{place}: the candidate"), None)
    picks = record["selected"]
    is_list = isinstance(picks, list) and all(type(i) is int and i >= 0 for i in picks)
    if not is_list or len(set(picks)) < len(picks):
        raise UserError(f'{place}: "selected" must list different sentence numbers, from 0.')
    return Output(place, None, picks)
