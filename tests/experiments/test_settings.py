import shlex

import pytest

from experiments.config.request import Request
from experiments.config.settings import Settings
from experiments.config.tables import load_tables, table_names


def settings(*pairs):
    return Request.parse(Settings, pairs).settings


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["table2", "data.cnndn=x"], "unknown setting 'data.cnndn'. Did you mean data.cnndm?"),
        (["table2", "gamma1=0.5"], "Did you mean rank.gamma1?"),
        (["table2", "profile=papr"], "Did you mean paper?"),
        (["table2", "rouge=fast"], "exact or rouge-score or perl"),
        (["table2", "trainer.max_steps=0"], "Give 1 or more"),
        (["table2", "trainer.max_steps=1.5"], "a whole number"),
        (["table2", "data.test=some"], "a whole number or all"),
        (["table2", "optim.clip=nan"], "finite"),
        (["table2", "output=???"], "has no value"),
        (["table2", "rank.gamma1=2"], "at 1 or less"),
        (["table2", "rank.temperature=0"], "above 0"),
        (["table2", "rows=msp,mspss"], "Did you mean msp_ss?"),
        (["table2", "splits=train"], "validation, test or both"),
        (["table2", "model.frozen=false"], "loss.vector=0"),
        (["table2", "trainer.num_nodes=2"], "trainer.launcher"),
        (["table2", "model.heads=5"], "must divide"),
        (["table2", "checkpoint=absent.pt"], "absent.pt is not there"),
        (["table2", "data.bundled=false", "data.cnndm=absent"], "absent does not exist"),
        (["table2", "data.bundled=false", "dataset=nyt"], "data.nyt=PATH"),
        (["table2", "checkpoint=~nobody-here/a.pt"], "is not there"),
        (["table2", "rank.precision=16-mixed"], "a CPU cannot"),
        (["tabel2"], "Did you mean table2?"),
        ([], "name an experiment"),
    ],
)
def test_a_mistake_gets_one_line_with_the_remedy(workspace, words, message):
    assert message in workspace.refusal("run", *words)


def test_the_paper_profile_is_the_authors_recipe():
    cnndm, nyt = settings("profile=paper").flat(), settings("profile=paper", "dataset=nyt").flat()
    shared = {
        "optim.token_lr": 4e-5,
        "optim.sentence_lr": 4e-5,
        "optim.decoder_lr": 4e-4,
        "optim.weight_decay": 0.01,
        "optim.clip": 25,
        "loss.msp": 0.5,
        "loss.shuffling": 0.5,
        "loss.vector": 0,
        "trainer.micro_batch_size": 4,
        "text": "stanza",
        "data.ptb": True,
        "data.train": "all",
    }
    differing = {
        "trainer.batch_size": (512, 64),
        "optim.warmup": (10_000, 5_000),
        "model.sentence_tokens": (55, 40),
        "rank.attention": ("masked", "unmasked"),
        "rank.blocking": (True, False),
        "sweep.temperatures": ([1], [1, 1.1, 1.2, 1.3]),
        "validate.every": (-(-287_226 // 512), -(-36_745 // 64)),
    }
    assert all(cnndm[key] == nyt[key] == value for key, value in shared.items())
    assert {key: (cnndm[key], nyt[key]) for key in differing} == differing


def test_what_is_typed_beats_the_profile_and_a_row_beats_both():
    request = Request.parse(Settings, ["profile=paper", "dataset=nyt", "optim.warmup=7", "seed=3"])
    assert (request.settings.optim.warmup, request.overriding({"seed": 4}).settings.seed) == (7, 4)


@pytest.mark.parametrize("profile", ["quick", "laptop", "paper"])
@pytest.mark.parametrize("dataset", ["cnndm", "nyt"])
def test_every_shipped_row_resolves_in_every_profile(profile, dataset):
    request = Request.parse(Settings, [f"profile={profile}", f"dataset={dataset}"])
    tables = [table for table in load_tables(table_names()) if table.kind != "fiction"]
    for table in (table for table in tables if table.kind != "beyond"):
        assert [row.id for row in table.rows][-2:] == ["lead3", "random"]
    for own in {tuple(row.settings.items()) for table in tables for row in table.rows}:
        assert request.overriding(dict(own)).settings.flat().items() >= set(own)


def test_published_figures_are_lines_of_the_paper(shared_data):
    paper = (shared_data.parent / "papers" / "stas.txt").read_text()
    for row in (row for table in load_tables(table_names()) for row in table.rows):
        for splits in row.published.values():
            assert "\t".join(f"{x:.2f}" for figures in splits.values() for x in figures) in paper


def test_a_printed_command_gives_back_the_same_settings():
    pairs = ["output=a b/${c}", "rows=msp,lead3", "model.width=null", "data.ptb=true", "cache=007"]
    request = Request.parse(Settings, pairs)
    again = Request.parse(Settings, shlex.split(request.command("run"))[3:]).settings
    assert again == request.settings
    assert (again.output, again.cache) == ("a b/${c}", "007")
