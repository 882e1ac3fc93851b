"""Adv-RF (Wang and Lee 2018): a summary must rebuild its article, and pass for a person's.

These are unconfirmed: the two halves of the training set, every length, the vocabulary, the number
and shares of the steps, `next_sentences`, `most_new`, `pretraining_lr`, `word_width`, `gamma`,
`baseline` and `penalty`. `batch_size`, `clip` and `reconstructor_lr` come from the authors' later
code for headlines. That code weighs coverage a tenth as much in pre-training, and ours does not.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain
from typing import Annotated, Any, ClassVar, Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.examples import Annotator, Examples, UnpairedTask
from datamodules.subwords import NO_LIMIT
from datamodules.vocabularies import STOP, with_stops, words_of
from lightning_modules.nn.transformer import padded
from lightning_modules.pointer_generator import Copying
from lightning_modules.recipes import Count, Fraction, Rate, Vocabulary
from lightning_modules.rival import Departure
from stas_core import Document, UserError

_SPAN = range(6, 12)  # words
_PHRASE = 3  # words that stay together in a shuffled source
_OF_CONTINUATION = ("next_sentences", "most_new", "fewest_articles")


class Discriminator(nn.Module):
    def __init__(self, words: int, word_width: int, width: int) -> None:
        super().__init__()
        self.words = nn.Embedding(words, word_width)
        nn.init.uniform_(self.words.weight, -0.1, 0.1)
        self.lstm, self.output = nn.LSTM(word_width, width, batch_first=True), nn.Linear(width, 1)

    def forward(self, x: Tensor) -> Tensor:
        """A score after each word's vector, [B, T]. Padding comes too late to change one."""
        with torch.autocast(x.device.type, enabled=False):
            return self.output(self.lstm(x.float())[0])[..., 0]

    def steepness(self, x: Tensor, real: Tensor) -> Tensor:
        """The norm of the gradient of each text's mean score. Fused LSTMs cannot train on one."""
        off = {"enabled": False, "allow_tf32": None}
        with torch.backends.cudnn.flags(enabled=False), torch.backends.mkldnn.flags(**off):
            x = x.detach().requires_grad_()
            [slope] = torch.autograd.grad(_means(self(x), real).sum(), x, create_graph=True)
        return slope.flatten(1).norm(dim=1)


class AdvRF(Copying):
    """Adv-RF (Wang and Lee 2018), which learns from articles and unrelated summaries.

    A generator G writes a summary, R rebuilds the article from it, and D tells it from people's
    summaries. G is pre-trained, R and D then warm up on its output, and last all three learn.
    """

    title, kind, recipes, supervised = "Adv-RF", "adv_rf", "adv_rf.yaml", True
    departure = Departure("unconfirmed recipe", "we could not confirm its recipe for CNN/DailyMail")
    structure = ("vocabulary", "word_width", "width", "critic_width")
    prediction_only = ("beam", "min_length", "max_length", "blocking")
    needs: ClassVar = {
        **dict.fromkeys(_OF_CONTINUATION, ("pretraining", "continuation")),
        "clamp": ("critic", "clamped"),
        "penalty": ("critic", "penalised"),
    }

    def __init__(
        self,
        *,
        vocabulary: Vocabulary = 15_000,
        word_width: Count = 128,
        width: Count = 600,
        critic_width: Count = 512,
        word_deviation: Rate = 0.02,
        source_words: Count = 250,
        summary_words: Count = 50,
        rebuilt_words: Count = 100,
        # Pre-training
        pretraining: Literal["continuation", "spans"] = "continuation",
        next_sentences: Count = 4,
        most_new: Fraction = 0.4,  # of a continuation's words
        fewest_articles: Count = 1,
        pretraining_share: Fraction = 0.7,
        warming_share: Fraction = 0.05,
        coverage_weight: Rate = 0.0,
        # Rewards
        critic: Literal["clamped", "penalised", "classifier"] = "clamped",
        clamp: Rate = 0.15,
        penalty: Rate = 10.0,
        critic_steps: Count = 1,  # for each of G's
        rebuilds_from: Literal["sample", "greedy"] = "sample",
        alpha: Rate = 50.0,
        last_alpha: Rate | None = None,  # which alpha moves to in a line
        gamma: Fraction = 0.3,
        baseline: Rate = 0.25,  # b, which falls to 0 in a line
        # Optimisation
        optimizer: Literal["rmsprop", "adam"] = "rmsprop",
        pretraining_lr: Rate = 1e-3,
        lr: Rate = 1e-4,
        reconstructor_lr: Rate = 1e-4,
        critic_lr: Rate = 1e-3,
        clip: Rate = 5.0,
        max_steps: Annotated[int, (3, float("inf"))] = 28_000,
        batch_size: Count = 96,
        micro_batch_size: Count = 16,
        # Decoding
        beam: Count = 1,
        min_length: Count = 35,
        max_length: Count = 50,
        blocking: bool = True,
        **common: Any,
    ) -> None:
        super().__init__(**common)
        if pretraining_share + warming_share > 1:
            raise UserError("pretraining_share and warming_share add up to over 1. Lower one.")

    @classmethod
    def caveat(cls, values: Any) -> str:
        return ", ".join(filter(None, [super().caveat(values), "unpaired summaries"]))

    @property
    def task(self) -> UnpairedTask:
        own = {k: self.hparams[k] for k in ("source_words", "next_sentences", "most_new")}
        annotator = Annotator(
            {"version": 1, "marks": "continuation", **own},
            "Finding continuations",
            partial(_continuation_marks, **own),
        )
        is_filtered = self.hparams["pretraining"] == "continuation"
        fewest = self.hparams["fewest_articles"] if is_filtered else NO_LIMIT
        return UnpairedTask(annotator, fewest, **self.task_options)

    def build(self) -> None:
        self.network, self.reconstructor = self.new_network(), self.new_network()
        sizes = (self.hparams[name] for name in ("vocabulary", "word_width", "critic_width"))
        self.discriminator = Discriminator(*sizes)

    def shares(self) -> dict[str, float]:
        first, second = self.hparams["pretraining_share"], self.hparams["warming_share"]
        return {"pretraining": first, "warming": second, "joint": max(0, 1 - first - second)}

    def loss(self, batch: Examples) -> Tensor:
        """The three networks' losses, added. No gradient of one reaches another's weights."""
        own = self.hparams
        if self.phase == "pretraining":
            return self._pretraining_loss(batch)
        articles = [self.opening(document, own["source_words"]) for document in batch]
        source, unknown = self.source(articles)
        with torch.no_grad():
            is_greedy = torch.tensor([False, True], device=self.device)
            writing = self.network.reading(source, covers=self._covers)
            written = writing.sample(own["summary_words"], self.words.unwritten, is_greedy)
        drawn, greedy = (
            [
                self.words.decode(texts[k], words)
                for texts, words in zip(written, unknown, strict=True)
            ]
            for k in range(2)
        )
        ids, real = padded([texts[0] for texts in written], self.device)
        humans = [words_of(with_stops(each.other.sentences), lower=True) for each in batch.extras]
        loss, readability = self.judge(ids, real, humans)
        if not self._is_everyones_turn:
            return loss
        learns_from_sample = own["rebuilds_from"] == "sample"
        rebuilt = self.rebuilding_loss(drawn if learns_from_sample else greedy, articles)
        self.log_parts(reconstruction=rebuilt.mean())
        if self.phase == "warming":
            return loss + rebuilt.mean()
        with torch.no_grad():
            other = self.rebuilding_loss(greedy if learns_from_sample else drawn, articles)
        gain = (other - rebuilt.detach()) * (1 if learns_from_sample else -1)  # ℓ(ŷ) − ℓ(y)
        first = self.first_steps()["joint"]
        progress = min(1, max(0, self.updates_done - first) / max(1, own["max_steps"] - first))
        last_alpha = own["alpha"] if own["last_alpha"] is None else own["last_alpha"]
        alpha = own["alpha"] + progress * (last_alpha - own["alpha"])
        rewards = alpha * (gain[:, None] + (1 - progress) * own["baseline"]) + readability
        self.log_parts(reward=_means(rewards, real).mean())
        return loss + rebuilt.mean() + self.policy_loss(source, ids, real, rewards)

    def rebuilding_loss(self, summaries: list[list[str]], articles: list[list[str]]) -> Tensor:
        """ℓ for each: R's nats a word on the article's opening, given the summary."""
        length = self.hparams["rebuilt_words"]
        return -self.forced(self.reconstructor, summaries, articles, length, covers=False).log_p

    def policy_loss(self, source: Any, ids: Tensor, real: Tensor, rewards: Tensor) -> Tensor:
        """REINFORCE, with a reward for each word, [B, T]."""
        terms = self.network(source, ids, covers=self._covers)
        each = self.hparams["coverage_weight"] * terms.overlap - rewards.detach() * terms.log_p
        return (each * real).sum(1).mean()

    def judge(self, ids: Tensor, real: Tensor, humans: list[list[str]]) -> tuple[Tensor, Tensor]:
        """D's loss, and the readability reward for each of G's words."""
        own, critic = self.hparams, self.discriminator
        theirs = [[*self.words.encode(text), STOP][: own["summary_words"]] for text in humans]
        human_ids, human_real = padded(theirs, self.device)
        x, human_x = critic.words(self.network.known(ids)), critic.words(human_ids)
        scores, human_scores = critic(x), critic(human_x)
        if own["critic"] == "classifier":
            loss = _means(F.softplus(scores), real) + _means(F.softplus(-human_scores), human_real)
            rewards = 2 * scores.detach().sigmoid() - 1
            # A reward is relative to its micro-batch's, so micro_batch_size changes the training.
            peers = real.sum(0)  # at each place. A word with none is judged as it is
            rewards = rewards - (peers > 1) * (rewards * real).sum(0) / peers.clamp_min(1)
        else:
            loss = _means(scores, real) - _means(human_scores, human_real)
            rewards = scores.detach().diff(dim=1, prepend=torch.zeros_like(scores[:, :1]))
        if own["critic"] == "penalised":
            length, share = min(x.shape[1], human_x.shape[1]), torch.rand_like(x[:, :1, :1])
            between = share * x[:, :length] + (1 - share) * human_x[:, :length]
            both = real[:, :length] & human_real[:, :length]
            loss = loss + own["penalty"] * (critic.steepness(between, both) - 1).square()
        self.log_parts(discriminator=loss.mean())
        return loss.mean(), discounted(rewards * real, own["gamma"])

    def resting(self) -> Iterable[nn.Parameter]:
        g, r, d = self.network, self.reconstructor, self.discriminator
        phases: dict[str, list[nn.Module]] = {"pretraining": [r, d], "warming": [g], "joint": []}
        idle = phases[self.phase] if self._is_everyones_turn else [g, r]
        return chain([r.w], [g.w] * (not self._covers), *(each.parameters() for each in idle))

    def configure_optimizers(self) -> Any:
        """One optimiser with a group for each network, which is the same as three optimisers."""
        own, networks = self.hparams, (self.network, self.reconstructor, self.discriminator)
        rates = (own["pretraining_lr"], own["reconstructor_lr"], own["critic_lr"])
        groups = [
            {"params": n.parameters(), "lr": lr} for n, lr in zip(networks, rates, strict=True)
        ]
        if own["optimizer"] == "adam":
            groups[1]["betas"] = (0.9, 0.999)
            return torch.optim.Adam(groups, betas=(0.5, 0.999))
        return torch.optim.RMSprop(groups, alpha=0.9)

    def finish_update(self, optimizer: Any, values: dict[str, float]) -> None:
        super().finish_update(optimizer, values)
        name = "pretraining_lr" if self.phase == "pretraining" else "lr"
        optimizer.param_groups[0]["lr"] = self.hparams[name]

    def clip(self) -> None:
        for network in (self.network, self.reconstructor):
            nn.utils.clip_grad_norm_(network.parameters(), self.hparams["clip"])

    def optimizer_step(self, *arguments: Any, **options: Any) -> None:
        super().optimizer_step(*arguments, **options)
        for each in self.discriminator.parameters() if self.hparams["critic"] == "clamped" else ():
            each.detach().clamp_(-self.hparams["clamp"], self.hparams["clamp"])

    @property
    def _covers(self) -> bool:
        return self.hparams["coverage_weight"] > 0

    @property
    def _is_everyones_turn(self) -> bool:
        return self.phase != "joint" or (self.updates_done + 1) % self.hparams["critic_steps"] == 0

    def _pretraining_loss(self, batch: Examples) -> Tensor:
        own = self.hparams
        if own["pretraining"] == "spans":
            pairs = [shuffled_span(self.opening(each, own["source_words"])) for each in batch]
        else:
            sizes = own["source_words"], own["next_sentences"]
            pairs = [continuation(each.fit, *sizes) for each in batch.extras]
        sources, targets = zip(*pairs, strict=True)
        terms = self.forced(self.network, sources, targets, own["summary_words"], self._covers)
        self.log_parts(pretraining=-terms.log_p.mean())
        return (own["coverage_weight"] * terms.overlap - terms.log_p).mean()


def discounted(rewards: Tensor, gamma: float) -> Tensor:
    """Σ over j ≥ t of γ^(j − t) · reward j, for each t."""
    places = torch.arange(rewards.shape[1], device=rewards.device)
    return rewards @ (gamma ** (places[:, None] - places).clamp_min(0)).tril().to(rewards)


def continuation(document: Document, words: int, sentences: int) -> tuple[list[str], list[str]]:
    """An article's opening in whole sentences, and those that come next."""
    split = [words_of([each], lower=True) for each in document.sentences[: words + sentences]]
    count, length = 1, len(split[0])
    while count < len(split) - 1 and length + len(split[count]) <= words:
        count, length = count + 1, length + len(split[count])
    return list(chain(*split[:count]))[:words], list(chain(*split[count : count + sentences]))


def _continuation_marks(
    documents: Sequence[Document], source_words: int, next_sentences: int, most_new: float
) -> list[float]:
    marks = []
    for document in documents:
        source, target = continuation(document, source_words, next_sentences)
        seen = set(source)
        marks.append(most_new - sum(w not in seen for w in target) / len(target) if target else -2)
    return marks


def shuffled_span(words: list[str]) -> tuple[list[str], list[str]]:
    """The words in shuffled phrases, and a run of them in their true order."""
    length = _SPAN[int(torch.randint(len(_SPAN), ()))]
    first = int(torch.randint(max(1, len(words) - length + 1), ()))
    phrases = [words[i : i + _PHRASE] for i in range(0, len(words), _PHRASE)]
    order = torch.randperm(len(phrases)).tolist()
    return [word for i in order for word in phrases[i]], words[first : first + length]


def _means(values: Tensor, real: Tensor) -> Tensor:
    return (values * real).sum(1) / real.sum(1)
