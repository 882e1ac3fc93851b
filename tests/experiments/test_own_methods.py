"""Users' functions and LightningModules, as rows, in sweeps and in `summarize`."""

import json
import re
import shlex
from importlib import import_module

import numpy as np
import pytest
import pytorch_lightning as pl
import torch

from datamodules import CNNDailyMailDataModule, DocumentTask
from evaluation import compare, rouge
from experiments.methods import registry
from experiments.run import run
from experiments.summarize import summarize
from experiments.training.code import Code
from reports import load
from stas_core import UserError
from tests.experiments.conftest import ROOT

TEXT = "Hi there. The old ferry stops running on Friday at noon. A bridge opens. It is long."
FUNCTIONS = """
def last(document, weight=1.0):
    assert not document.references
    return [weight * i for i in range(len(document.sentences))]

def opening(document, words=12):
    return " ".join(" ".join(document.sentences).split()[:words])

def short(document):
    return [1.0]

def broken(document):
    return 1 / 0

def flat(document):
    return [1.0] * len(document.sentences)

def nan(document):
    return [float("nan")] * len(document.sentences)
"""
MODULES = '''
import pytorch_lightning as pl
import torch
from lightning_modules import Stas, SummarizerModule


class Place(SummarizerModule):
    """Learns which positions share the most words with the summary."""

    supervised = True
    recipes = {"quick": {"max_steps": 6}}

    def __init__(self, lr=0.1, max_steps=1, batch_size=4, micro_batch_size=2, blocking=True):
        super().__init__()
        self.save_hyperparameters()
        self.weights, self.drop = torch.nn.Parameter(torch.randn(64) / 100), torch.nn.Dropout(0.2)

    def forward(self, document):
        return self.weights[: len(document.sentences)]

    def training_step(self, batch):
        losses = []
        for document in batch:
            gold = set(" ".join(document.references[0]).split())
            hits = [len(gold & set(sentence.split())) for sentence in document.sentences]
            shares = torch.tensor(hits) / len(gold)
            losses.append((self.drop(self(document)) - shares).square().mean())
        return torch.stack(losses).mean()

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), self.hparams.lr)


class Writer(pl.LightningModule):
    """A plain module, which would copy any summary that it could see."""

    def __init__(self):
        super().__init__()
        self.words = torch.nn.Parameter(torch.tensor(9.0))

    def forward(self, document):
        if document.references:
            return list(document.references[0])
        return " ".join(document.sentences[0].split()[: round(self.words.item())])

    def training_step(self, batch, batch_idx):
        assert not any(document.references for document in batch)
        return (self.words - 5) ** 2

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.25)


class Peeker(Writer):
    def initialise(self, sample):
        sample.supervised_documents()


class Cheat(Writer):
    def initialise(self, sample):
        self.answers = {each.id: each.references for each in sample.documents("test")}


class Same(Stas):
    pass


class Unshuffled(Stas):
    recipes = {"quick": {"warmup": 3}}

    def __init__(self, shuffling=False, **others):
        super().__init__(shuffling=shuffling, **others)


class Sloped(Writer):
    recipes = "slopes.yaml"

    def __init__(self, slope=1.0, sign=1.0):
        super().__init__()
        self.slope = slope * sign

    def forward(self, document):
        return self.slope * torch.arange(len(document.sentences))
'''


@pytest.fixture
def own(tmp_path):
    """Writes a table beside the code above, and returns its path."""
    (tmp_path / "mine.py").write_text(FUNCTIONS)
    (tmp_path / "nets.py").write_text(MODULES)

    def write(*rows, head=""):
        (tmp_path / "mine.yaml").write_text(head + "rows:\n" + "".join(f"- {r}\n" for r in rows))
        return tmp_path / "mine.yaml"

    return write


def row_of(workspace, name, table="mine", split="test"):
    return next(
        r for r in workspace.results(table)["rows"] if (r["id"], r["split"]) == (name, split)
    )


def documents(tmp_path, split="test"):
    data = CNNDailyMailDataModule(task=DocumentTask(), bundled=True, cache=tmp_path / "plain")
    return list(data.sample.documents(split))


def test_the_docs_table_runs_and_its_constant_is_the_best_on_validation(workspace, tmp_path):
    row = '{id: longest, method: "mine.py:longest", tune: {decay: [0.0, 2.0]}}'
    (tmp_path / "mine.yaml").write_text(f"title: Long, early sentences\nrows: [coverage, {row}]")
    page = (ROOT / "docs" / "tutorials" / "train-and-extend.md").read_text()
    (tmp_path / "mine.py").write_text(re.search(r"def longest.*?\n\n", page, re.DOTALL)[0])
    done = workspace.ok("run", tmp_path / "mine.yaml", "sweep.trials=8", "sweep.max_tied=1")
    [study] = json.loads((workspace.folder / "mine" / "trials.json").read_bytes())["studies"]
    assert len(study["trials"]) == 8 and study["trials"][0]["decay"] == 0.5
    best = max(study["trials"], key=lambda trial: trial["value"])
    row = row_of(workspace, "longest", split="validation")
    assert row["seeds"][0]["ranking"] == {"decay": best["decay"]}
    assert row["rouge1"] == pytest.approx(best["value"])
    assert "Long, early sentences" in done.out and "decay=" in done.out
    arguments = {"method": f"{tmp_path}/mine.py:longest", "output": workspace.folder}
    expected = 2, 9 / 2 ** best["decay"]
    assert summarize(TEXT, sentences=1, **arguments).scores[:2] == pytest.approx(expected)


def test_a_functions_figures_are_the_rouge_of_what_it_returns(workspace, own, tmp_path):
    last = "{id: last, method: 'mine.py:last', settings: {rank.blocking: false}}"
    workspace.ok("run", own(last, "{id: text, method: 'mine.py:opening', options: {words: 7}}"))
    texts = documents(tmp_path)
    references, results = [each.references for each in texts], load(workspace.folder / "mine")
    expected = rouge([each.sentences[-3:] for each in texts], references)
    np.testing.assert_allclose(results.scores("last"), expected[:, 0])
    expected = rouge([[" ".join(" ".join(d.sentences).split()[:7])] for d in texts], references)
    np.testing.assert_allclose(results.scores("text", "rouge2"), expected[:, 1])
    command = shlex.split(row_of(workspace, "text")["command"])
    workspace.ok("run", *command[3:], bare=True)
    again = load(workspace.folder / "rows" / "mine")
    assert list(again.scores("text")) == list(results.scores("text"))


def test_the_same_table_runs_on_stories(workspace, own):
    path = own(
        "mine.py:last",
        "{id: falling, method: 'mine.py:last', options: {weight: -1}}",
        "mine.py:opening",
    )
    workspace.ok("run", path, "dataset=fiction")
    picks = {
        name: np.mean(
            [np.mean(s["selected"]) for s in workspace.selections("mine") if s["row"] == name]
        )
        for name in ("last", "falling")
    }
    assert picks["last"] > picks["falling"]
    assert row_of(workspace, "opening")["words"] == 12 and row_of(workspace, "last")["words"] < 80


def test_an_edit_is_never_served_old_figures(workspace, own, tmp_path, monkeypatch):
    (tmp_path / "sign.py").write_text("SIGN = +1")
    source = (
        "from sign import SIGN\ndef f(d):\n    return [SIGN * +i for i in range(len(d.sentences))]"
    )
    (tmp_path / "edited.py").write_text(source)

    def first_picks():
        results = run(*workspace.words(own("edited.py:f"), "rank.blocking=false"))
        assert results.rows[0].id == "f"
        by_text = summarize(TEXT, sentences=1, method=f"{tmp_path}/edited.py:f").selected
        return workspace.selections("mine")[0]["selected"][0] == 0, by_text == [0]

    monkeypatch.syspath_prepend(tmp_path)
    assert import_module("sign").SIGN == 1  # as in a notebook, which has it loaded already
    assert first_picks() == (False, False)
    (tmp_path / "sign.py").write_text("SIGN = -1.0")
    assert first_picks() == (True, True)
    (tmp_path / "edited.py").write_text(source.replace("+i", "-i"))
    assert first_picks() == (False, False)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("mine.py:lats", "Did you mean last?"),
        ("mine.py:short", r"scores of shape \[1\] for document '.*'. Return one score for each"),
        ("mine.py:broken", r"mine.py, line 13, raised ZeroDivisionError on document"),
        ("mine.py:nan", "not finite"),
        ("{id: a, method: 'mine.py:last', tune: {wieght: [0, 1]}}", "Did you mean weight?"),
        ("{id: a, method: 'mine.py:last', options: {weight: heavy}}", "Give a number"),
        ("{id: a, method: 'nets.py:Place', options: {rate: 1}}", "no option 'rate'"),
        ("nets.py:Cheat", "built from the training split alone"),
        (
            "{id: a, method: nets.py:Place, options: {blocking: no}, tune: {rank.blocking: 'y,n'}}",
            "two names for the same setting",
        ),
        ("nets.py:Peeker", "only a supervised method may read the training summaries"),
    ],
)
def test_a_fault_in_a_users_code_gets_one_line(workspace, own, row, message):
    assert re.search(message, workspace.refusal("run", own(row)))


def test_a_module_is_trained_as_a_bare_trainer_would_and_marked(workspace, own, tmp_path):
    for key in ("trainer.max_steps", "trainer.batch_size", "trainer.micro_batch_size"):
        del workspace.settings[key]
    path = own("nets.py:Place", "nets.py:Writer")
    assert "Train Place, seed 1: 6 steps" in workspace.ok("run", path, "--dry-run").out
    done = workspace.ok("run", path, "rows=Place,lead3")
    assert "Place (supervised)" in done.out and row_of(workspace, "Place")["supervised"]
    assert "Place (supervised)" in (workspace.folder / "index.html").read_text()

    place = Code(f"{tmp_path}/nets.py:Place").value
    model = place.from_profile("quick")
    data = CNNDailyMailDataModule(task=model.task, bundled=True, cache=tmp_path / "plain")
    data.sample.skip_bylines = True
    trainer = pl.Trainer(logger=False, enable_checkpointing=False, accelerator="cpu")
    trainer.fit(model, data)
    [stored] = workspace.folder.glob("cache/module/*/model.ckpt")
    assert torch.equal(place.load_from_checkpoint(stored).weights, model.weights)
    [logged] = trainer.test(model, data)
    assert logged["test/rouge2"] == pytest.approx(row_of(workspace, "Place")["rouge2"])

    (tmp_path / "text.txt").write_text(TEXT)
    words = [tmp_path / "text.txt", f"method={tmp_path}/nets.py:Place", "format=json"]
    for where in (f"output={workspace.folder}", f"checkpoint={stored}"):
        printed = json.loads(workspace.ok("summarize", *words, where, bare=True).out)
        assert printed["scores"] == model.weights[:4].tolist() and printed["supervised"]


def test_a_plain_module_writes_text_and_sees_no_summary(workspace, own, tmp_path):
    workspace.ok("run", own("nets.py:Writer", head="kind: examples\n"), "trainer.max_steps=8")
    texts = documents(tmp_path)
    written = [[" ".join(each.sentences[0].split()[:5])] for each in texts]
    expected = rouge(written, [each.references for each in texts])[:, 0]
    np.testing.assert_allclose(load(workspace.folder / "mine").scores("Writer"), expected)
    assert not row_of(workspace, "Writer")["supervised"]
    examples = json.loads((workspace.folder / "mine" / "examples.json").read_bytes())["examples"]
    assert examples[0]["systems"][0]["sentences"] in written
    arguments = {"method": f"{tmp_path}/nets.py:Writer", "output": workspace.folder}
    summary = summarize("One two three four five six seven. Eight.", **arguments)
    assert (str(summary), summary.selected) == ("One two three four five", [])
    with pytest.raises(UserError, match="Leave out words="):
        summarize(TEXT, words=3, **arguments)


def test_a_subclass_of_stas_scores_as_stas_does(workspace, own):
    fixed = ["rank.gamma1=0.5", "rank.iterations=2", "splits=test"]
    workspace.ok("run", own("nets.py:Same", "stas"), *fixed)
    figures = workspace.figures("mine")
    assert figures["Same", "test"] == figures["stas", "test"] != figures["lead3", "test"]
    workspace.ok("run", own("nets.py:Same"), *fixed, "rank.direction=ij")
    assert len(list(workspace.folder.glob("cache/module/*/model.ckpt"))) == 1


def test_a_new_trained_method_is_its_module_and_one_registry_line(
    workspace, own, tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(registry.METHODS, "place", "nets:Place")
    words = ["table2", "rows=place,lead3", "seeds=2", "options.place.lr=0.2"]
    workspace.ok("run", *words, "wandb.mode=offline")
    results = workspace.results()
    assert [m["hyperparameters"]["lr"] for m in results["models"].values()] == [0.2, 0.2]
    assert not list(workspace.folder.glob("cache/model/*"))  # logging it trained no STAS
    assert summarize(TEXT, sentences=2, method="place", output=workspace.folder).supervised


def test_two_processes_train_and_summarize_with_a_users_module(workspace, other, own):
    workspace.ok("run", own("nets.py:Place"), "splits=test")
    other.ok("run", own("nets.py:Place"), "splits=test", "trainer.devices=2")
    assert other.selections("mine") == workspace.selections("mine")


def test_training_summaries_reach_only_the_rows_that_are_marked(workspace, other, on_corpus, own):
    def summarized_by(name, part):
        def edit(split, article, summary):
            return article, (article[part] if split == "train" else summary)

        return on_corpus(name=name, edit=edit)

    path = own("nets.py:Place", "nets.py:Writer", "stas_pacsum", "coverage", "textrank_skipthought")
    workspace.ok("run", path, *summarized_by("openings", slice(2)), "trainer.max_steps=8")
    other.ok("run", path, *summarized_by("endings", slice(-2, None)), "trainer.max_steps=8")
    pairs = zip(*(each.results("mine")["rows"] for each in (workspace, other)), strict=True)
    for first, second in pairs:
        assert (first["seeds"] != second["seeds"]) == first["supervised"], first["id"]


@pytest.mark.filterwarnings("ignore:With only 8 documents")
def test_run_returns_typed_results_and_raises_a_users_error(workspace):
    results = run(*workspace.words("table2", "rows=coverage,lead3"))
    difference = compare(results.scores("coverage"), results.scores("lead3"))
    stored = row_of(workspace, "coverage", "table2")["difference"]
    assert difference.difference == pytest.approx(stored["rouge1"])
    assert [difference.low, difference.high] == pytest.approx(stored["interval"]["rouge1"])
    assert run(*workspace.words("table2", "table3", "rows=lead3")).keys() == {"table2", "table3"}
    with pytest.raises(UserError, match="name an experiment"):
        run("profile=quick")


def test_a_sweep_of_training_settings_prunes_and_ends_with_an_ordinary_model(workspace, other):
    fixed = ["rank.gamma1=0.5", "rank.iterations=2", "sweep.max_tied=1", "trainer.max_steps=8"]
    words = ["space.optim.sentence_lr=log:1e-4..1e-1", "sweep.trials=7", "format=json", *fixed]
    study = json.loads(workspace.ok("sweep", *words).out)
    pruned = [trial for trial in study["trials"] if trial.get("pruned")]
    models = list(workspace.folder.glob("cache/model/*/model.safetensors"))
    assert pruned and len(models) == 7 - len(pruned) and "pruned" not in study["best"]
    assert not list(workspace.folder.rglob("*.ckpt"))

    winner = [f"{key}={value}" for key, value in study["settings"].items()]
    other.ok("run", "table2", "rows=msp_ss", *fixed, *winner)
    [unbroken] = other.folder.glob("cache/model/*/model.safetensors")
    assert (
        workspace.folder / unbroken.relative_to(other.folder)
    ).read_bytes() == unbroken.read_bytes()
    assert other.figures()["msp_ss", "validation"][0] == pytest.approx(study["best"]["value"])
    assert json.loads(workspace.ok("sweep", *words).out) == study


def test_a_tuned_row_survives_a_trial_that_diverges(workspace, own):
    row = "{id: a, method: 'nets.py:Place', tune: {lr: '0.1,1e30'}}"
    workspace.ok("run", own(row), "sweep.trials=2", "sweep.max_tied=1")
    [study] = json.loads((workspace.folder / "mine" / "trials.json").read_bytes())["studies"]
    assert [(t["lr"], "pruned" in t) for t in study["trials"]] == [(0.1, False), (1e30, True)]
    assert row_of(workspace, "a")["seeds"][0]["ranking"] == {"lr": 0.1}


def test_a_flat_scorer_shows_its_ties(workspace, own):
    assert re.search(r"^flat +none .* 100\.0%", workspace.ok("run", own("mine.py:flat")).out, re.M)


def test_a_subclass_keeps_its_own_defaults_and_recipes_under_what_is_typed(
    workspace, own, tmp_path
):
    workspace.ok("run", own("nets.py:Unshuffled"), "splits=test")
    [values] = [each["hyperparameters"] for each in workspace.results("mine")["models"].values()]
    assert (values["shuffling"], values["warmup"], values["max_steps"]) == (False, 3, 4)
    assert row_of(workspace, "Unshuffled")["label"] == "Unshuffled [hashed words]"
    bare = Code(f"{tmp_path}/nets.py:Unshuffled").value.from_profile("quick", bundled=True)
    assert (bare.hparams.shuffling, bare.hparams.warmup) == (False, 3)


def test_a_study_is_run_again_when_a_modules_recipe_changes(workspace, own, tmp_path):
    path = own(
        "{id: a, method: 'nets.py:Sloped', tune: {slope: '-1,1'}, settings: {rank.blocking: no}}"
    )
    for sign in (1, -1):
        (tmp_path / "slopes.yaml").write_text(f"quick: {{sign: {sign}.0}}")
        workspace.ok("run", path, "sweep.trials=2", "trainer.max_steps=1")
        assert row_of(workspace, "a")["seeds"][0]["ranking"] == {"slope": -sign}
        assert workspace.figures("mine")["a", "test"] == workspace.figures("mine")["lead3", "test"]


@pytest.mark.parametrize(
    ("scorers", "supervised"), [("kmeans,verb", True), ("kmeans,textrank", False)]
)
def test_a_tuned_row_is_supervised_if_any_of_its_trials_is(workspace, own, scorers, supervised):
    path = own(f"{{id: a, method: scorer, tune: {{scorer: '{scorers}'}}}}", head="kind: fiction\n")
    workspace.ok("run", path, "sweep.trials=2")
    assert row_of(workspace, "a")["supervised"] == supervised
    assert "validation stories" in workspace.ok("sweep", path, "method=a", "sweep.trials=2").out


def test_a_file_imports_its_own_neighbours_and_the_folders_that_it_adds(tmp_path, monkeypatch):
    for name, value in {"script": 1, "table": 2, "lib": 3}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / ("common.py" if name == "lib" else "helper.py")).write_text(
            f"X = {value}"
        )
    source = f"import sys\nsys.path.append({str(tmp_path / 'lib')!r})\nimport common, helper\n"
    (tmp_path / "table" / "own.py").write_text(source + "def f(d):\n    return helper.X, common.X")
    monkeypatch.syspath_prepend(tmp_path / "script")
    assert import_module("helper").X == 1
    before = Code("own.py:f", tmp_path / "table")
    (tmp_path / "lib" / "common.py").write_text("X = 4")
    after = Code("own.py:f", tmp_path / "table")
    assert (before.value(None), after.value(None)) == ((2, 3), (2, 4))
    assert before.identity() != after.identity() and import_module("helper").X == 1


def test_summarize_refuses_a_row_that_it_would_misname(workspace):
    checkpoint = workspace.train("model.shuffling=false")
    assert summarize(TEXT, method="msp", checkpoint=checkpoint) == summarize(
        TEXT, checkpoint=checkpoint
    )
    with pytest.raises(UserError, match=r"trained with model\.shuffling=true"):
        summarize(TEXT, method="msp_ss", checkpoint=checkpoint)
    with pytest.raises(UserError, match="is an ablation"):
        summarize(TEXT, method="no_table")


def test_summarize_offers_every_method_or_says_why_not(workspace, tmp_path):
    workspace.ok("run", "controls", "rows=untrained,position_only", "splits=validation")
    (path := tmp_path / "text.txt").write_text(TEXT)
    for name in registry.METHODS.keys() - {"scorer"}:
        done = workspace.call(
            "summarize", path, f"method={name}", f"output={workspace.folder}", bare=True
        )
        if name in ("oracle", "human", "outside"):
            assert done.status == 2 and ("reference summaries" in done.err or "outputs" in done.err)
        elif name == "coverage_learned":
            assert done.status == 2 and f"train method={name}" in done.err
        elif registry.METHODS[name].startswith("lightning_modules."):
            assert done.status == 2 and f"run rivals rows={name}" in done.err
        else:
            assert done.status == 0 and done.out.split()[0] in TEXT, (name, done.err)
