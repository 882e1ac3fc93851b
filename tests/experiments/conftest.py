import json
import os
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pytest

from experiments.command import exit_status

ROOT = Path(__file__).parents[2]
TINY = {
    "data.bundled": "true",
    "model.width": 16,
    "model.decoder_width": 8,
    "model.layers": 1,
    "trainer.max_steps": 4,
    "trainer.batch_size": 5,
    "trainer.micro_batch_size": 2,
    "trainer.accelerator": "cpu",
    "pacsum.steps": 4,
    "pacsum.batch_size": 5,
    "pacsum.micro_batch_size": 2,
    "skipthought.width": 8,
    "skipthought.word_width": 8,
    "skipthought.steps": 4,
    "skipthought.batch_size": 3,
    "skipthought.micro_batch_size": 2,
    "sweep.trials": 0,
    "wandb.mode": "disabled",
    "figures": "false",
}


class Done(NamedTuple):
    status: int
    out: str
    err: str


class Workspace:
    """Runs commands at a tiny size, with one output folder."""

    def __init__(self, folder, capfd):
        self.folder, self._capfd = folder, capfd
        self.settings = TINY | {"output": folder}

    def words(self, *words):
        return [f"{k}={v}" for k, v in self.settings.items()] + list(map(str, words))

    def call(self, command, *words, bare=False):
        main = import_module(f"experiments.{command}")._main
        self._capfd.readouterr()
        try:
            status = exit_status(
                lambda: main(list(map(str, words)) if bare else self.words(*words))
            )
        except SystemExit as error:
            status = error.code
        return Done(status, *self._capfd.readouterr())

    def ok(self, command, *words, **options):
        done = self.call(command, *words, **options)
        assert done.status == 0, done.err
        return done

    def refusal(self, command, *words, **options):
        """The one line of a user's error."""
        done = self.call(command, *words, **options)
        errors = [line for line in done.err.splitlines() if line.startswith("error:")]
        assert (done.status, done.out, len(errors)) == (2, "", 1), done
        return errors[0]

    def start(self, command, *words, env=None, python=()):
        return subprocess.Popen(
            [sys.executable, *python, "-m", f"experiments.{command}", *self.words(*words)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            cwd=ROOT,
            env=os.environ | (env or {}),
            # A suite that was started in the background would hand on its deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def train(self, *words):
        return Path(self.ok("train", *words).out.strip())

    def results(self, name="table2"):
        return json.loads((self.folder / name / "results.json").read_bytes())

    def figures(self, name="table2"):
        rows = self.results(name)["rows"]
        measured = (row for row in rows if row["status"] == "measured")
        return {(r["id"], r["split"]): (r["rouge1"], r["rouge2"], r["rougeL"]) for r in measured}

    def selections(self, name="table2"):
        lines = (self.folder / name / "selections.jsonl").read_text().splitlines()
        return list(map(json.loads, lines))

    def entries(self):
        return {path.parent for path in self.folder.glob("cache/*/*/manifest.json")}


@pytest.fixture
def workspace(tmp_path, capfd):
    return Workspace(tmp_path / "out", capfd)


@pytest.fixture
def other(tmp_path, capfd):
    return Workspace(tmp_path / "other", capfd)


@pytest.fixture
def corpus(tmp_path):
    """Writes a corpus in the <S_SEP> layout, from the bundled sample, and returns its folder."""
    from datamodules.corpora.layouts import bundled_sample
    from datamodules.text.processor import TextRecipe, text_processor

    def write(name="corpus", test=8, edit=lambda split, article, summary: (article, summary)):
        folder, processor = tmp_path / name, text_processor(TextRecipe("builtin", True))
        folder.mkdir(exist_ok=True)
        for split, file in {"train": "train", "validation": "valid", "test": "test"}.items():
            articles = list(bundled_sample().articles(split))
            pairs = [processor.split([each.text, each.highlights]) for each in articles]
            if split == "test":  # turned round a little more on each lap, so that all differ
                laps = (divmod(i, len(pairs)) for i in range(test))
                pairs = [(pairs[i][0][n:] + pairs[i][0][:n], pairs[i][1]) for n, i in laps]
            pairs = [edit(split, *pair) for pair in pairs]
            for kind, texts in zip(["article", "summary"], zip(*pairs, strict=True), strict=True):
                lines = [" <S_SEP> ".join(text) + "\n" for text in texts]
                (folder / f"{file}.{kind}").write_text("".join(lines))
        return folder

    return write


@pytest.fixture
def on_corpus(corpus):
    """The settings for such a corpus, with the encoder that needs no download."""
    return lambda **options: [
        "data.bundled=false",
        f"data.cnndm={corpus(**options)}",
        "model.encoder=hashing",
    ]
