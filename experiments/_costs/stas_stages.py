"""The stages from a corpus to STAS's evidence, as a plan lists them."""

from datamodules.corpora.corpus import Split
from datamodules.inputs import ModelInputs
from datamodules.subwords import Reader
from experiments._costs.stage import Stage
from experiments._data import Data
from experiments._networks.evidence import SplitEvidence
from experiments._networks.models import GivenModel, Model, UntrainedModel, training_splits
from reports.scale import PAPER_ARTICLES

# Work above these sizes may take hours on some device, so it is never started without an estimate.
_LONG_TRAINING = {False: 200, True: 500_000}  # articles seen, by whether the encoder is frozen
_PAPER_PARAMETERS = 345_000_000
_LONG_EVIDENCE = 100 * _PAPER_PARAMETERS  # articles × parameters
_LONG_FOR_STANZA = 20_000  # articles
_BUNDLED_ARTICLES = 24


def documents_stage(data: Data, split: Split) -> Stage:
    entry = data.entry(split)
    uses_stanza = data.recipe.splitter == "stanza" and not data.corpus.is_presplit
    is_long = uses_stanza and _most_articles(data, split) > _LONG_FOR_STANZA
    label = f"Split {split} articles"
    return Stage(entry, label, entry.is_ready(), lambda p: p.documents(split), is_long)


def tokens_stage(inputs: ModelInputs, split: Split, reader: Reader) -> Stage:
    tokens = inputs.tokens
    return Stage(tokens, f"Tokenise {split}", tokens.is_ready(), lambda p: p.tokens(split, reader))


def input_stages(inputs: ModelInputs, split: Split, reader: Reader) -> list[Stage]:
    stages = [tokens_stage(inputs, split, reader)]
    if vectors := inputs.vectors:
        label = f"Embed {split} sentences"
        stages.append(Stage(vectors, label, vectors.is_ready(), lambda p: p.vectors(split, reader)))
    return stages


def model_stages(data: Data, model: Model) -> list[Stage]:
    if isinstance(model, GivenModel):
        return []
    settings, is_ready = model.settings, model.is_ready()
    stages = [documents_stage(data, split) for split in training_splits(settings)]
    if not is_ready:
        stages += input_stages(model.inputs, "train", model.reader)
    if isinstance(model, UntrainedModel):
        return stages
    done = 0 if is_ready else model.steps_done()
    steps = settings.trainer.max_steps
    label = f"Train {model.name}: {steps:,} steps" + (f", {done:,} done" if done else "")
    is_long = steps * settings.trainer.batch_size > _LONG_TRAINING[settings.model.frozen]
    if settings.validate.every:
        is_long |= _is_long_to_rank(data, model, "validation", settings.validate.documents)
    training = Stage(
        model.entry, label, is_ready, lambda p: p.training(model, steps - done), is_long
    )
    return [*stages, training]


def evidence_stages(data: Data, evidence: SplitEvidence) -> list[Stage]:
    return [stage for masked in evidence.passes for stage in _pass_stages(data, evidence, masked)]


def _pass_stages(data: Data, evidence: SplitEvidence, masked: bool) -> list[Stage]:
    model, split = evidence.model, evidence.split
    is_cached = model.is_ready() and evidence.entry(masked).is_ready()
    inputs = [] if is_cached else input_stages(evidence.inputs, split, model.reader)
    articles = f"shuffled {split}" if evidence.shuffled else split
    label = f"{'Masked' if masked else 'Unmasked'} evidence on {articles}: {model.name}"
    done = evidence.windows_done(masked) if model.is_ready() else 0
    is_long = _is_long_to_rank(data, model, split)
    own = Stage(label, label, is_cached, lambda p: p.evidence(model, split, masked, done), is_long)
    return [*inputs, own]


def _is_long_to_rank(data: Data, model: Model, split: Split, at_most: int | str = "all") -> bool:
    if model.reader.frozen:
        return False
    parameters = model.card.parameters if model.is_ready() else _PAPER_PARAMETERS
    return _most_articles(data, split, at_most) * parameters > _LONG_EVIDENCE


def _most_articles(data: Data, split: Split, at_most: int | str = "all") -> int:
    papers = PAPER_ARTICLES.get(data.settings.dataset, PAPER_ARTICLES["cnndm"])
    return data.size(split, at_most) or (
        _BUNDLED_ARTICLES if data.corpus.is_sample else papers[split]
    )
