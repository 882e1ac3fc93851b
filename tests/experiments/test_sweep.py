import json

import pytest

SPACE = ["space.gamma1=0.2..0.6", "space.iterations=4..5", "space.temperature=0.5,2"]


def test_the_best_trial_gives_its_value_in_a_table(workspace):
    study = json.loads(workspace.ok("sweep", *SPACE, "sweep.trials=6", "format=json").out)
    assert len(study["trials"]) == 6
    for trial in study["trials"]:
        assert 0.2 <= trial["gamma1"] <= 0.6 and trial["iterations"] in (4, 5)
    more = workspace.ok("sweep", *SPACE, "sweep.trials=6").out
    constants = more.partition("Best: ")[2].splitlines()[0].split()
    workspace.ok("run", "table2", "rows=msp_ss", *constants)
    assert workspace.figures()["msp_ss", "validation"][0] == pytest.approx(study["best"]["value"])


@pytest.mark.parametrize("storage", ["{}/journal.log", "sqlite:///{}/study.db"])
def test_workers_share_a_study(workspace, tmp_path, storage):
    workspace.ok("run", "table2", "rows=msp_ss", "splits=validation")
    words = [f"sweep.storage={storage.format(tmp_path)}", "sweep.name=shared", "format=json"]
    workers = [workspace.start("sweep", *words, "sweep.trials=40") for _ in range(2)]
    studies = [json.loads(worker.communicate()[0]) for worker in workers]
    stored = json.loads(workspace.ok("sweep", *words).out)["trials"]
    assert 40 <= len(stored) <= 42
    assert all(trial in stored for study in studies for trial in study["trials"])
    assert "shared" in workspace.refusal("sweep", *words, "rank.blocking=false")


def test_a_sweep_needs_no_test_split(workspace, on_corpus, tmp_path):
    words = on_corpus()
    for path in (tmp_path / "corpus").glob("test.*"):
        path.unlink()
    assert "24 trials on 8 validation articles" in workspace.ok("sweep", *words).out
