"""Time and disk for a sentence encoder's stages, scaled up from a few articles."""

from copy import deepcopy
from dataclasses import replace
from functools import partial

from torch import nn

from datamodules.corpora.corpus import Split
from datamodules.subwords import Reader
from experiments._costs.stas_probe import PROBE_SECONDS, RESUME_COPIES, Cost, Probe, timed
from experiments._networks.encoder_work import initial_encoder, set_up
from experiments._networks.encoders import ComparedSentences, TrainedEncoder
from lightning_modules.nn.sentence_encoders import similarity_matrix

_CPU_ANCHORS = 2  # of a fine-tuned encoder, which takes seconds for each


class EncoderProbe:
    def __init__(self, probe: Probe, encoder: TrainedEncoder) -> None:
        self._probe, self._real = probe, encoder
        self._few = TrainedEncoder(encoder.name, deepcopy(encoder.settings), probe.few)

    def tokens(self, split: Split, reader: Reader) -> Cost:
        return self._of_own_sample(split, self._probe.tokens(split, reader))

    def vectors(self, split: Split) -> Cost:
        return self._of_own_sample(split, self._probe.vectors(split, self._few.reader))

    def later_vectors(self, split: Split) -> Cost:
        """Embedding the sentences after each article's opening."""
        sentences = ComparedSentences(self._few, split)
        assert sentences.openings is not None
        sentences.inputs.open()
        sentences.openings.open()
        return self._probe.written(split, sentences.embed)

    def training(self, steps: int) -> Cost:
        probe, real, recipe = self._probe, self._real.recipe, self._few.recipe
        anchors, updates = min(real.micro_batch_size, real.batch_size), 6
        if probe.devices.accelerator == "cpu" and not self._real.reader.frozen:
            updates = 2
            if self._real.name != "skipthought":
                anchors = min(anchors, _CPU_ANCHORS)
        recipe.steps, recipe.micro_batch_size, recipe.batch_size = updates, anchors, 2 * anchors
        module, datamodule = set_up(self._few)
        per_batch, per_update = probe.time_updates(module, datamodule, updates)
        on_one_device = probe.share_of_batch(real.batch_size, real.micro_batch_size)
        seconds = steps * (on_one_device * per_batch / anchors + per_update)
        return Cost(seconds, _bytes(module.encoder), RESUME_COPIES * _bytes(module))

    def matrices(self, split: Split, done: int) -> Cost:
        probe, file = self._probe, ComparedSentences(self._few, split).open()
        documents = [file[i] for i in range(len(file))]
        network = initial_encoder(self._few, file).to(probe.devices.accelerator).eval()
        similarity_matrix(network, documents[0])  # warms up
        tokens, seconds = 0, 0.0
        for document in documents:
            seconds += timed(partial(similarity_matrix, network, document))
            tokens += sum(map(len, document.sentences))
            if seconds > PROBE_SECONDS:
                break
        scale = max(0.0, probe.count(split) - done) / len(documents)
        seconds *= scale * len(file.tokens) / tokens / probe.devices.count
        return Cost(seconds, scale * 4 * float((file.sentence_counts**2).sum()))

    def _of_own_sample(self, split: Split, cost: Cost) -> Cost:
        at_most = self._real.at_most if split == "train" else "all"
        share = self._probe.count(split, at_most) / self._probe.count(split)
        return replace(cost, seconds=cost.seconds * share, size=cost.size * share)


def _bytes(network: nn.Module) -> int:
    return sum(parameter.nbytes for parameter in network.parameters())
