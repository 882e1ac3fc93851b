"""The dashboard command, against a loopback stand-in for W&B's server."""

import json

import pytest

from tests.experiments.wandb_kit import served

pytestmark = pytest.mark.filterwarnings("ignore:Pydantic V1 style")  # in the workspace library


@pytest.fixture
def server(monkeypatch):
    with served(monkeypatch) as server:
        yield server


def test_a_view_is_saved_and_its_address_printed(workspace, server):
    words = ["table2", "profile=laptop", "dataset=nyt", "wandb.project=p"]
    out = workspace.ok("dashboard", *words, bare=True).out
    [view] = server.got.views
    assert out == f"{server.url}/team/p?nw={view['name'][3:-2]}\n"
    assert (view["entityName"], view["displayName"]) == ("team", "stas-suite table2 laptop nyt")
    section = json.loads(view["spec"])["section"]
    filters = section["runSets"][0]["filters"]["filters"]
    assert [(each["key"]["section"], each["key"]["name"], each["value"]) for each in filters] == [
        ("config", "experiment", "table2"),
        ("config", "profile", "laptop"),
        ("run", "tags", ["nyt"]),
    ]
    panels = [
        p["config"] for each in section["panelBankConfig"]["sections"] for p in each["panels"]
    ]
    axes = [(panel.get("xAxis"), panel.get("yAxis") or panel.get("metrics")) for panel in panels]
    assert ("trainer/global_step", ["train/msp"]) in axes
    assert ("config:gamma1.value", "summary:measured/validation/rouge1") in axes
    assert ("summary:published/test/rouge1", "summary:measured/test/rouge1") in axes

    server.entity = None
    assert "wandb.entity=NAME" in workspace.refusal("dashboard", bare=True)
    server.faults["upsertView"] = 403
    done = workspace.call("dashboard", "wandb.entity=other", bare=True)
    assert (done.status, done.out) == (1, "")
    assert done.err.startswith("error: W&B did not save") and done.err.count("\n") == 1


def test_a_dry_run_needs_no_key_and_a_save_does(workspace, server, monkeypatch):
    monkeypatch.delenv("WANDB_API_KEY")
    assert "γ against ROUGE" in workspace.ok("dashboard", "--dry-run", bare=True).out
    assert "wandb login" in workspace.refusal("dashboard", bare=True)
    assert not server.got.bodies


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["tabel2"], "Did you mean table2?"),
        (["table2", "table3"], "one experiment"),
        (["seed=2"], "seed does not apply"),
    ],
)
def test_mistakes_are_named(workspace, words, message):
    assert message in workspace.refusal("dashboard", *words, "--dry-run", bare=True)
