"""Settings that are each valid, and cannot go together."""

from datamodules.subwords import HASHING
from experiments._config.settings import Settings
from stas_core import UserError


def check_together(settings: Settings) -> None:
    model, pacsum = settings.model, settings.pacsum
    refusals = {
        "splits must name validation, test or both, as in splits=validation,test.": (
            not settings.splits or not set(settings.splits) <= {"validation", "test"}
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
        "a sentence and its two markers must fit in model.document_tokens. Raise that, or lower "
        "model.sentence_tokens.": model.sentence_tokens + 2 > model.document_tokens,
        "several nodes need a launcher. Set trainer.launcher=srun, or trainer.num_nodes=1.": (
            settings.trainer.num_nodes > 1 and not settings.trainer.launcher
        ),
        "data.bundled=true takes the place of a corpus. Leave out its path, and dataset=nyt.": (
            settings.data.bundled
            and (settings.dataset == "nyt" or getattr(settings.data, settings.dataset))
        ),
    }
    for message, is_wrong in refusals.items():
        if is_wrong:
            raise UserError(message)
