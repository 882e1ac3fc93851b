"""Choosing a training's best weights by validation ROUGE."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from pytorch_lightning import Trainer

from datamodules.inputs import TokenFile
from datamodules.subwords import load_tokenizer
from evaluation.scoring import METRICS, SelectionScorer
from experiments.config.settings import Settings
from lightning_modules.card import Card
from lightning_modules.checkpoint import read_card, save_checkpoint
from lightning_modules.nn.stas import joint_evidence
from lightning_modules.stas import Stas
from lightning_modules.trainer import AfterUpdate, check_weights
from stas_core import Document
from stas_core.console import progress
from summarizers.selection import Selector
from summarizers.stas import StasScorer, passes
from sweeps.searches import stas_search

_AT_ONCE = 256
_UNITS = 10**6  # sums are whole numbers, so they do not depend on how devices divide the documents
_MOST_TIED = 0.05


class KeepBest(AfterUpdate):
    """Ranks validation articles on the authors' grid, and saves weights with a new best ROUGE-1.

    Summaries choose among checkpoints. They never reach a gradient.
    """

    def __init__(
        self,
        settings: Settings,
        documents: Sequence[Document],
        tokens: TokenFile,
        card: Card,
        path: Path,
    ) -> None:
        self._settings, self._last_step = settings.validate, settings.trainer.max_steps
        self._documents, self._tokens, self._card, self._path = documents, tokens, card, path
        self._mask_id = load_tokenizer(card.reader.encoder).vocabulary.mask
        self._passes = passes(self._settings.attention, "recovery")
        search = stas_search({})
        self._rankings = [search.ranking(params) for params in search.grid]

    def after_update(self, trainer: Trainer, module: Stas) -> None:
        step = trainer.global_step
        if step % self._settings.every and step != self._last_step:
            return
        check_weights(module, step)
        module.eval()
        sums = torch.from_numpy(self._own_sums(trainer, module)).to(module.device)
        module.train()
        means = (
            trainer.strategy.reduce(sums, None, "sum").cpu().numpy() / _UNITS / len(self._tokens)
        )
        trials = [dict(zip([*METRICS, "tied"], row.tolist(), strict=True)) for row in means]
        best = max(trials, key=_merit)
        module.record({f"validation/{name}": value for name, value in best.items()})
        if not trainer.is_global_zero:
            return
        # The file itself holds the score to beat, so a resumed run needs no other state.
        if not self._path.exists() or _merit(best) > _merit(read_card(self._path).training["best"]):
            facts = self._card.training | {"best": best | {"step": step}}
            save_checkpoint(self._path, module.model, replace(self._card, training=facts))

    def _own_sums(self, trainer: Trainer, module: Stas) -> np.ndarray:
        """[rankings, 4]: ROUGE-1, 2, L and ties, over this device's share of the documents."""
        own = range(trainer.global_rank, len(self._tokens), trainer.world_size)
        sums = np.zeros((len(self._rankings), len(METRICS) + 1), np.int64)
        quiet = not trainer.is_global_zero
        with progress(None, "Validating", total=len(own), leave=False, disable=quiet) as bar:
            for first in range(0, len(own), _AT_ONCE):
                rows, evidence = own[first : first + _AT_ONCE], []
                for row in rows:
                    with trainer.precision_plugin.forward_context():
                        tokens = self._tokens[row]
                        each = joint_evidence(module.model, tokens, self._mask_id, self._passes)
                    evidence.append(each)
                    bar.update()
                documents = [self._documents[row] for row in rows]
                candidates = [each.candidates for each in evidence]
                selector = Selector(documents, candidates, blocking=self._settings.blocking)
                stas, scorer = StasScorer(evidence), SelectionScorer(documents, candidates)
                for total, ranking in zip(sums, self._rankings, strict=True):
                    selection = selector.select(stas.scores(ranking))
                    values = np.column_stack([scorer.score(selection.picks), selection.tied])
                    total += (values * _UNITS).round().astype(np.int64).sum(0)
        return sums


def _merit(trial: dict[str, float]) -> tuple[float, float]:
    """Ties fall to the first sentences, so an untrained, flat scorer would win as LEAD-3."""
    return -max(trial["tied"], _MOST_TIED), trial["rouge1"]
