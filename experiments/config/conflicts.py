"""Settings that are each valid, and cannot go together."""

from datamodules.subwords import HASHING
from experiments.config.settings import LARGEST_SEED, Settings, SlurmSettings
from stas_core import UserError


def check_together(settings: Settings) -> None:
    model, pacsum, rank = settings.model, settings.pacsum, settings.rank
    refusals = {
        "splits must name validation, test or both, as in splits=validation,test.": (
            not settings.splits or not set(settings.splits) <= {"validation", "test"}
        ),
        f"seed + seeds would pass the largest seed, {LARGEST_SEED}. Lower seed.": (
            settings.seed + settings.seeds - 1 > LARGEST_SEED
        ),
        "rank.temperature must be above 0. Raise it, or leave it out to have it tuned.": (
            rank.temperature is not None and rank.temperature <= 0
        ),
        "sweep.temperatures must be one or more numbers above 0, as in sweep.temperatures=1,2.": (
            min(settings.sweep.temperatures, default=0) <= 0
        ),
        "rank.gamma1 and rank.gamma2 are both 0, which ranks nothing. Raise one of them.": (
            rank.gamma1 == rank.gamma2 == 0
        ),
        "model.heads must divide model.width. Change it, or leave it out.": (
            model.heads and not settings.checkpoint and (model.width or 0) % model.heads
        ),
        "trainer.fit_micro_batch is for a STAS that fine-tunes its encoder. Set it to false.": (
            settings.trainer.fit_micro_batch and model.frozen
        ),
        "loss.vector needs a frozen encoder's vectors. Set loss.vector=0 or model.frozen=true.": (
            settings.loss.vector > 0 and not model.frozen
        ),
        "model.encoder=hashing has no weights to fine-tune. Set model.frozen=true.": (
            model.encoder == HASHING and not model.frozen
        ),
        "hashing has no weights for PacSum to fine-tune. Set pacsum.frozen=true.": (
            HASHING in (pacsum.bert, pacsum.roberta) and not pacsum.frozen
        ),
        "a sentence and its start and end tokens must fit in model.document_tokens. Raise that "
        "setting, or lower model.sentence_tokens.": (
            model.sentence_tokens + 2 > model.document_tokens
        ),
        "several nodes need a launcher. Set trainer.launcher=srun, or trainer.num_nodes=1.": (
            settings.trainer.num_nodes > 1 and not settings.trainer.launcher
        ),
        "the slurm settings need slurm.tasks, the number of tasks that may run at once.": (
            settings.slurm.tasks is None and settings.slurm != SlurmSettings()
        ),
        "each task of slurm.tasks has one node, and needs no launcher. Leave out slurm.tasks or "
        "trainer.launcher.": settings.slurm.tasks and settings.trainer.launcher,
        "with slurm.tasks, the tasks are the workers. Leave jobs out.": (
            settings.slurm.tasks and settings.jobs != "auto"
        ),
        "with jobs above 1, each worker uses one device, so training cannot be distributed. Leave "
        "out jobs, or leave out trainer.devices and trainer.launcher.": (
            settings.jobs not in ("auto", 1) and settings.trainer.is_distributed
        ),
        "data.bundled=true takes the place of a corpus. Do not combine it with a corpus path or "
        "with dataset=nyt.": (
            settings.data.bundled
            and (settings.dataset == "nyt" or getattr(settings.data, settings.dataset))
        ),
    }
    for message, is_wrong in refusals.items():
        if is_wrong:
            raise UserError(message)
