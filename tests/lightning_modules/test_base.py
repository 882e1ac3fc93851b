"""A user's module, which knows nothing of what SummarizerModule does for it."""

import csv
from pathlib import Path
from runpy import run_path
from statistics import fmean

import pytest
import pytorch_lightning as pl
import torch
from pytorch_lightning.callbacks import ModelCheckpoint
from pytorch_lightning.loggers import CSVLogger

from datamodules import CNNDailyMailDataModule, DocumentTask
from evaluation import rouge
from lightning_modules import PointerDecoder, SentenceDecoder, SummarizerModule
from stas_core import RunError, UserError
from tests.lightning_modules.kit import Lengths, articles, assert_same_weights, fitted, trainer


class Supervised(Lengths):
    supervised = True


def saying(output):
    return type("Saying", (Lengths,), {"forward": lambda self, document: output(document)})()


def test_uneven_micro_batches_give_the_mean_over_the_update():
    model = fitted(Lengths(), max_steps=1)
    assert [len(batch) for _, batch in model.seen] == [2, 2, 1]
    counts = [len(document.sentences) for _, batch in model.seen for document in batch]
    assert fmean(counts) != fmean([fmean(counts[:2]), fmean(counts[2:4]), counts[4]])
    assert model.mean.item() == pytest.approx(fmean(counts) / 2)
    expected = {"train/loss": fmean(n**2 / 2 for n in counts), "train/sentences": fmean(counts)}
    assert model.history == [pytest.approx(expected)]


def test_epochs_visit_every_document_and_validate():
    model = fitted(Lengths(batch_size=4), max_epochs=2, validates=True)
    trained = [each.id for is_training, batch in model.seen if is_training for each in batch]
    ids = sorted(each.id for each in articles(model).sample.documents("train"))
    assert sorted(trained[:24]) == sorted(trained[24:]) == ids and trained[:24] != trained[24:]
    held_out = articles(model).sample.documents("validation")
    expected = fmean((model.mean.item() - len(each.sentences)) ** 2 / 2 for each in held_out)
    assert model.trainer.callback_metrics["val/loss"].item() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("limit", [{"max_steps": 15}, {"max_epochs": 3}])
def test_a_resume_has_the_unbroken_weights_epochs_and_log(limit):
    def run(name, *callbacks, **options):
        logger = CSVLogger(name)
        options |= {"logger": logger, "log_every_n_steps": 1, "validates": True, **limit}
        model = fitted(Lengths(noise=1.0), *callbacks, **options)
        lines = Path(logger.log_dir, "metrics.csv").read_text().splitlines()
        return model, list(csv.DictReader(lines))

    steps = ModelCheckpoint("steps", "{step}", every_n_train_steps=1, save_top_k=-1)
    unbroken, log = run("whole", steps, ModelCheckpoint("epochs", "{step}", save_top_k=-1))
    assert_same_weights(unbroken, fitted(Lengths(noise=1.0), **limit))  # with no validation
    for folder, step in [("steps", 2), ("steps", 5), ("steps", 9), ("epochs", 10)]:
        resumed, rest = run("rest", ckpt_path=f"{folder}/step={step}.ckpt")
        assert_same_weights(resumed, unbroken)
        assert resumed.history == unbroken.history
        assert rest == [row for row in log if int(row["step"]) >= step]


def test_only_a_supervised_module_sees_summaries():
    for cls, expected in [(Lengths, False), (Supervised, True)]:
        model = fitted(cls(), max_steps=2, validates=True)
        seen = {(mode, bool(each.references)) for mode, batch in model.seen for each in batch}
        assert seen == {(True, expected), (False, expected)}
    with pytest.raises(UserError, match="only a supervised method"):
        articles(Lengths()).sample.supervised_documents()
    with pytest.raises(UserError, match="supervised = True"):
        trainer(max_steps=1).fit(Lengths(), articles(Supervised()))


@pytest.mark.parametrize("form", [list, "\n".join])
def test_text_is_scored_and_returned(form):
    model = saying(lambda document: form(["In short.", document.sentences[0]]))
    data = articles(model, test=3)
    documents = list(data.sample.documents("test"))
    texts = [["In short.", each.sentences[0]] for each in documents]
    [figures] = trainer().test(model, data)
    expected = rouge(texts, [each.references for each in documents]).mean(0)
    assert [figures[f"test/rouge{n}"] for n in "12L"] == pytest.approx(expected)
    summaries = [each for batch in trainer().predict(model, data) for each in batch]
    assert [(str(each), each.selected) for each in summaries] == [("\n".join(t), []) for t in texts]
    assert repr(summaries[0]).startswith(
        f"<Summary of {len(documents[0].sentences)} sentences, 2 g"
    )


def test_a_flat_scorer_does_not_pass_unnoticed(capfd):
    for scores, tied in [(torch.ones, 1), (torch.arange, 0)]:
        model = saying(lambda document, scores=scores: scores(len(document.sentences)))
        assert trainer().test(model, articles(model, test=2))[0]["test/tied"] == tied
        assert ("LEAD-3" in capfd.readouterr().err) == tied


@pytest.mark.parametrize(
    ("output", "error"),
    [
        (lambda d: [1.0], UserError),
        (lambda d: None, UserError),
        (lambda d: torch.ones(len(d.sentences), 1), UserError),
        (lambda d: [1.0] * (len(d.sentences) - 1) + [float("nan")], RunError),
    ],
)
def test_bad_scores_are_refused(output, error):
    model = saying(output)
    with pytest.raises(error, match="document '"):
        trainer().test(model, articles(model))


def test_a_loss_that_is_not_finite_stops_before_the_update():
    model = Lengths(noise=1e38)
    with pytest.raises(RunError, match="loss is not finite at step 1"):
        fitted(model, max_steps=2)
    assert model.mean == 0


def test_a_plain_module_is_adopted_with_its_own_hooks():
    class Plain(pl.LightningModule):
        def __init__(self, max_steps=2):
            super().__init__()
            self.save_hyperparameters()
            self.weight = torch.nn.Parameter(torch.zeros(()))

        def training_step(self, batch, batch_idx):
            return {"loss": -self.weight * len(batch)}

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), 1.0)

        def setup(self, stage): ...

        def on_before_optimizer_step(self, optimizer): ...

        def on_validation_epoch_end(self): ...

        def forward(self, document):
            return range(len(document.sentences))

    model = type("Adopted", (Plain, SummarizerModule), {}).from_profile("laptop", max_steps=3)
    model.hparams.update(batch_size=4, micro_batch_size=3)
    fitted(model, validates=True)
    assert model.weight.item() == 3 * (3 * 3 + 1 * 1) / 4
    assert len(model.history) == 3 and "val/rouge1" in model.trainer.callback_metrics


def test_manual_optimisation_resumes():
    class Manual(Lengths):
        automatic_optimization = False

        def training_step(self, batch):
            for optimizer in self.optimizers():
                optimizer.zero_grad()
                self.manual_backward(loss := super().training_step(batch))
                optimizer.step()
            return loss

        def configure_optimizers(self):
            return [torch.optim.SGD(self.parameters(), rate) for rate in (0.1, 0.2)]

    options = {"noise": 1.0, "micro_batch_size": 5}
    unbroken, first = (fitted(Manual(**options), max_steps=steps) for steps in (14, 6))
    first.trainer.save_checkpoint("first.ckpt")
    resumed = fitted(Manual(**options), max_steps=14, ckpt_path="first.ckpt")
    assert_same_weights(resumed, unbroken)
    assert resumed.history == unbroken.history and len(resumed.history) == 7
    with pytest.raises(UserError, match="Raise micro_batch_size"):
        fitted(Manual(), max_steps=2)


def test_a_task_makes_tensors_in_workers():
    class Counts(DocumentTask):
        def collate(self, documents):
            return torch.tensor([float(len(each.sentences)) for each in documents])

    class OnTensors(Lengths):
        task = Counts(batch_size=5, micro_batch_size=2)

        def training_step(self, batch):
            return (self.mean - batch).square().mean() / 2

    model = OnTensors()
    trainer(max_steps=6).fit(
        model, CNNDailyMailDataModule(bundled=True, task=model.task, workers=1)
    )
    assert_same_weights(model, fitted(Lengths(), max_steps=6))


def test_recipes_come_from_a_file_beside_the_class():
    Path("mine").mkdir()
    Path("mine/recipes.yaml").write_text("quick: {lr: 1e-3}\npaper: {lr: fast}\n")
    Path("mine/model.py").write_text(
        "import torch, lightning_modules\n"
        "class Mine(lightning_modules.SummarizerModule):\n"
        "    recipes = 'recipes.yaml'\n"
        "    def __init__(self, lr: float = 1.0, seed: int = 4):\n"
        "        super().__init__()\n"
        "        self.lr, self.layer = lr, torch.nn.Linear(2, 2)\n"
    )
    mine = run_path("mine/model.py")["Mine"]
    assert mine.from_profile("quick").lr == 0.001
    assert_same_weights(mine.from_profile(), mine.from_profile(seed=4))
    assert not torch.equal(mine.from_profile().layer.bias, mine.from_profile(seed=5).layer.bias)
    for profile, message in [("paper", "lr cannot be 'fast'"), ("laptop", "one of quick, paper")]:
        with pytest.raises(UserError, match=message):
            mine.from_profile(profile)


def test_the_decoders_refuse_what_does_not_line_up():
    with pytest.raises(UserError, match="one row of h"):
        SentenceDecoder(9, 8).loss(torch.ones(2, 8), [[0, 5, 1]])
    for order in ([0, 0, 1], [0, 1]):
        with pytest.raises(UserError, match="permutation"):
            PointerDecoder(8).loss([torch.ones(3, 8)], [order])
