import csv
import subprocess
import sys

import pytest

from datamodules import (
    CNNDailyMailDataModule,
    DocumentTask,
    FictionDataModule,
    NYTDataModule,
    OwnDataModule,
)
from stas_core import UserError


def flat(loader):
    return [document for batch in loader for document in batch]


@pytest.mark.parametrize("supervised", [False, True])
@pytest.mark.parametrize("cls", [CNNDailyMailDataModule, FictionDataModule])
def test_training_batches_hold_summaries_only_if_supervised(tmp_path, cls, supervised):
    task = DocumentTask(batch_size=3, supervised=supervised)
    data = cls(bundled=True, task=task, train=3, cache=tmp_path)
    data.prepare_data()
    documents = flat(data.train_dataloader())
    assert len({each.id for each in documents}) == 3
    assert {bool(each.references) for each in documents} == {supervised}
    assert (tmp_path / "supervised").exists() == supervised


def test_stories_are_evaluated_whole_against_all_their_summaries(tmp_path):
    data = FictionDataModule(bundled=True, task=DocumentTask(), test=1, cache=tmp_path)
    [story] = flat(data.test_dataloader())
    assert len(story.sentences) > 30 and len(story.references) > 1
    assert max(len(each.sentences) for each in flat(data.train_dataloader())) == 30


def test_ones_own_columns_and_shares(tmp_path):
    with (tmp_path / "mine.csv").open("w", newline="") as file:
        rows = [(f"Item {i} came. It was number {i}.", f"Gist {i}.") for i in range(20)]
        csv.writer(file).writerows([("long", "short"), *rows])
    options = {"text_column": "long", "summary_column": "short", "test_share": 0.25}
    data = OwnDataModule(
        tmp_path / "mine.csv", task=DocumentTask(), cache=tmp_path / "c", **options
    )
    documents = flat(data.test_dataloader())
    assert len(documents) == 5
    assert all((" ".join(each.sentences), each.references[0][0]) in rows for each in documents)


def test_the_times_is_read_from_its_folder(tmp_path):
    (tmp_path / "test.article").write_text("One . <S_SEP> Two .\n")
    (tmp_path / "test.summary").write_text("Two .\n")
    data = NYTDataModule(tmp_path, task=DocumentTask(), cache=tmp_path / "cache")
    assert [each.sentences for each in flat(data.test_dataloader())] == [("One .", "Two .")]
    with pytest.raises(UserError, match="licensed"):
        NYTDataModule(task=DocumentTask()).prepare_data()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"train": 0}, "train cannot be 0"), ({"task": None}, "model.task"), ({"path": "a"}, "path")],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(UserError, match=message):
        CNNDailyMailDataModule(**{"task": DocumentTask(), "bundled": True} | options)


def test_samples_cards_and_recipes_load_without_torch():
    code = (
        "import sys, datamodules.sample\n"
        "from lightning_modules import card, recipes, resume_files\n"
        "recipes.recipe_parts('stas', 'laptop')\n"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
