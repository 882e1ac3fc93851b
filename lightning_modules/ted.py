"""TED (Yang et al. 2020): learns to write an article's lead, and then adapts with no summary."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain, islice
from typing import Annotated, Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from datamodules.examples import Annotator, Examples, PretrainingTask
from datamodules.sample import Sample
from datamodules.vocabularies import BREAK, CLS, SEP, START, STOP, UNKNOWN, Pieces, as_sentences
from lightning_modules.nn.beam import beam_search
from lightning_modules.nn.layers import Dropout
from lightning_modules.nn.transformer import (
    Decoder,
    Embedding,
    Encoder,
    padded,
    stack_of,
    start_normal,
)
from lightning_modules.recipes import Count, Fraction, Rate, Vocabulary
from lightning_modules.rival import Departure, Rival, read_only, scheduled, with_decay
from stas_core import Document, UserError

_LEAD = 3  # sentences
_LEAD_WORDS, _REST_WORDS = range(10, 151), range(150, 1201)
_DATELINE = re.compile(
    r"^.{0,60}?(?:\(|-lrb-) ?[\w .]{2,20}? ?(?:\)|-rrb-) ?(?:--|[-–—:])? *", re.I
)
_AGENCY = re.compile(r"cnn|reuters|\bap\b|afp|(?:\)|-rrb-) ?(?:--|[–—])", re.I)
_SENTENCES_FOR_PIECES = 1_000_000
Ids = list[int]


class Ted(Rival):
    """TED (Yang et al. 2020), a Transformer that learns to write summaries from articles alone."""

    title, kind, recipes = "TED", "ted", "ted.yaml"
    departure = Departure(
        "less pre-training", "it lacks the authors' pre-training on 21.4 million private articles"
    )
    structure = ("vocabulary", "layers", "width", "heads", "feed_forward", "position_scale")
    prediction_only = ("beam", "min_length", "max_length", "blocking")

    def __init__(
        self,
        *,
        vocabulary: Vocabulary = 32_000,
        layers: Count = 10,  # of the encoder, and of the decoder
        width: Count = 720,
        heads: Count = 8,
        feed_forward: Count = 2880,
        position_scale: Rate = 0.01,
        dropout: Fraction = 0.3,
        source_pieces: Annotated[int, (8, float("inf"))] = 512,
        target_pieces: Count = 150,
        # Pre-training
        lead_overlap: Fraction = 0.65,
        fewest_articles: Count = 1,
        pretraining_share: Fraction = 0.9,
        pretraining_lr: Rate = 1e-4,
        # Fine-tuning
        lr: Rate = 2e-4,
        sample_pieces: Count = 60,
        temperature: Annotated[float, (0.001, float("inf"))] = 0.1,
        theme_share: Fraction = 0.5,  # of the loss. Denoising has the rest
        clean_sentences: Count = 3,  # an article's first, which denoising recovers
        least_noise: Rate = 0.4,
        most_noise: Rate = 0.5,
        reach: Fraction = 0.2,  # of a token's move, as a share of the length
        # Both
        decay: Fraction = 0.0,  # of the pre-training's rate
        clip: Rate = 2.0,
        max_steps: Count = 180_000,
        batch_size: Count = 16,
        micro_batch_size: Count = 4,
        # Decoding
        beam: Count = 4,
        min_length: Count = 50,
        max_length: Count = 120,
        blocking: bool = True,
        **common: Any,
    ) -> None:
        super().__init__(**common)
        if least_noise > most_noise:
            raise UserError("TED's least_noise is above its most_noise. Change one.")

    @property
    def task(self) -> PretrainingTask:
        overlap = self.hparams["lead_overlap"]
        annotator = Annotator(
            {"version": 1, "marks": "lead", "overlap": overlap},
            "Finding leads",
            partial(lead_marks, overlap=overlap),
        )
        return PretrainingTask(annotator, self.hparams["fewest_articles"], **self.task_options)

    def gather(self, sample: Sample) -> dict[str, Any]:
        task, size = self.task, self.hparams["vocabulary"]
        sentences = islice(chain.from_iterable(task.texts(sample)), _SENTENCES_FOR_PIECES)
        learn = partial(Pieces.learned, sentences, size)
        return {"pieces": task.cached(sample, "vocabulary", learn, pieces=size)}

    def build(self) -> None:
        own, self.pieces = self.hparams, Pieces(self.inventory["pieces"])
        width, tokens = own["width"], max(own["vocabulary"], self.pieces.size)
        stack = stack_of(own["layers"], width, own["feed_forward"], own["heads"])
        embedding = Embedding(tokens, width, width**0.5, own["position_scale"])
        nn.init.normal_(embedding.weight, std=width**-0.5 / 2)
        self.encoder, self.drop = Encoder(stack, own["dropout"]), Dropout(own["dropout"])
        self.decoder = Decoder(embedding, stack, own["dropout"])
        self.segments = nn.Parameter(torch.zeros(2, width))
        self.theme = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1))
        start_normal(self.encoder)
        unused = range(self.pieces.size, tokens)
        self._banned = [*range(STOP), BREAK, *unused]
        self._starts_word = torch.tensor(self.pieces.starts_word() + [True] * len(unused))

    def shares(self) -> dict[str, float]:
        share = self.hparams["pretraining_share"]
        return {"pretraining": share, "fine-tuning": 1 - share}

    def ids(self, sentences: Sequence[str], limit: int) -> Ids:
        pieces = chain.from_iterable(self.pieces.encode([each])[0] for each in sentences)
        return list(islice(pieces, limit)) or [UNKNOWN]

    def encode(self, texts: Sequence[Ids]) -> tuple[Tensor, Tensor]:
        ids, real = padded(texts, self.device)
        embedding = self.decoder.embedding
        return self.encoder(self.drop(embedding.placed(embedding.vectors(ids))), real), real

    def writing_loss(self, sources: Sequence[Ids], targets: Sequence[Ids]) -> Tensor:
        """Nats a token, as a mean over the texts. A target that was cut gets no STOP."""
        limit = self.hparams["target_pieces"]
        ids, real = padded([[START, *each, STOP][: limit + 1] for each in targets], self.device)
        states, real = self.decoder.reading(*self.encode(sources)).read(ids[:, :-1]), real[:, 1:]
        logits, weights = self.decoder.logits(states[real]), real / real.sum(1, keepdim=True)
        terms = F.cross_entropy(logits, ids[:, 1:][real], reduction="none")
        return (terms * weights[real]).sum() / len(targets)

    def theme_logits(self, first: Tensor, first_real: Tensor, seconds: Sequence[Ids]) -> Tensor:
        """Whether two texts share a theme, from [CLS] first [SEP] second. `first` may be soft."""
        embedding, count = self.decoder.embedding, len(seconds)
        ids, real = padded([[SEP, *each] for each in seconds], self.device)
        opening = embedding.vectors(ids.new_full((count, 1), CLS))
        x = torch.cat([opening, embedding.vectors(first).to(opening)], 1) + self.segments[0]
        x = torch.cat([x, embedding.vectors(ids) + self.segments[1]], 1)
        real = torch.cat([real[:, :1], first_real, real], 1)
        order = (~real).long().argsort(dim=1, stable=True)  # closes the gap after a short first
        x, real = x.take_along_dim(order[..., None], 1), real.gather(1, order)
        return self.theme(self.encoder(self.drop(embedding.placed(x)), real)[:, 0])[:, 0].float()

    def draw(self, articles: Sequence[Ids]) -> tuple[Tensor, Tensor]:
        """A summary of each by straight-through Gumbel-softmax: one-hot, with a soft gradient."""
        writing = self.decoder.reading(*self.encode(articles))
        last, tokens = torch.full((len(articles), 1), START, device=self.device), []
        banned = torch.tensor(self._banned, device=self.device)
        for _ in range(self.hparams["sample_pieces"]):
            logits = self.decoder.logits(writing.read(last)).index_fill(2, banned, -1e4)
            tokens.append(last := F.gumbel_softmax(logits, self.hparams["temperature"], hard=True))
        summary = torch.cat(tokens, 1)  # [B, T, vocabulary]
        is_stop = summary.argmax(2) == STOP
        return summary, is_stop.cumsum(1) <= is_stop  # up to the first STOP

    def theme_losses(self, articles: Sequence[Ids], others: Sequence[Ids]) -> Tensor:
        """−log q(a, a′), −log q(y, x) and −log(1 − q(a, b)), as means over the articles."""
        cuts = [max(1, min(len(each) // 2, self.hparams["sample_pieces"])) for each in articles]
        a = padded([each[:cut] for each, cut in zip(articles, cuts, strict=True)], self.device)
        # Neither second passage opens an article, so only their themes tell them apart.
        following, foreign = (
            [each[cut : 2 * cut] or each for each, cut in zip(texts, cuts, strict=True)]
            for texts in (articles, others)
        )
        logits = [
            self.theme_logits(*a, following),
            self.theme_logits(*self.draw(articles), articles),
            -self.theme_logits(*a, foreign),
        ]
        return F.softplus(-torch.stack(logits)).mean(1)

    def loss(self, batch: Examples) -> Tensor:
        own = self.hparams
        read, written = own["source_pieces"], own["target_pieces"]
        if self.phase == "pretraining":
            leads, rests = zip(*(lead_and_rest(each.fit) for each in batch.extras), strict=True)
            sources = [self.ids(each, read) for each in rests]
            loss = self.writing_loss(sources, [self.ids(each, written) for each in leads])
            self.log_parts(lead=loss)
            return loss
        articles = [self.ids(each.sentences, read) for each in batch]
        others = [self.ids(each.other.sentences, read) for each in batch.extras]
        clean = [self.ids(each.sentences[: own["clean_sentences"]], written) for each in batch]
        noise = own["least_noise"], own["most_noise"], own["reach"]
        noisy = [with_noise(*pair, *noise) for pair in zip(clean, others, strict=True)]
        theme, denoising = (
            self.theme_losses(articles, others).sum(),
            self.writing_loss(noisy, clean),
        )
        self.log_parts(theme=theme, denoising=denoising)
        return own["theme_share"] * theme + (1 - own["theme_share"]) * denoising

    def resting(self) -> Iterable[nn.Parameter]:
        return [self.segments, *self.theme.parameters()] * (self.phase == "pretraining")

    def configure_optimizers(self) -> Any:
        own, first = self.hparams, self.first_steps()["fine-tuning"]
        early = with_decay(lambda _: own["pretraining_lr"], own["decay"], first)
        optimizer = torch.optim.RAdam(self.parameters(), 1.0, foreach=True)
        return scheduled(optimizer, lambda done: early(done) if done < first else own["lr"])

    def clip(self) -> None:
        nn.utils.clip_grad_norm_(self.parameters(), self.hparams["clip"])

    def summarize(self, documents: Sequence[Document]) -> list[list[str]]:
        own = self.hparams
        memory = self.encode([self.ids(each.sentences, own["source_pieces"]) for each in documents])
        search = self.search(self._starts_word, banned=self._banned)
        texts = beam_search(self.decoder.reading(*memory), len(documents), search, self.device)
        return [as_sentences(self.pieces.decode(text)) for text in texts]

    def unread(self, document: Document) -> str | None:
        whole = sum(map(len, self.pieces.encode(document.sentences)))
        return read_only(self.hparams["source_pieces"], whole, "subwords")


def lead_and_rest(document: Document) -> tuple[list[str], list[str]]:
    """Without an agency's dateline. An article that is all lead has that as its rest too."""
    first, *others = document.sentences
    if (dateline := _DATELINE.match(first)) and _AGENCY.search(dateline[0]):
        first = first[dateline.end() :]
    lead = [first, *others[: _LEAD - 1]]
    return lead, others[_LEAD - 1 :] or lead


def lead_marks(documents: Sequence[Document], overlap: float) -> list[float]:
    """How far the share of a lead's content words that recur is above `overlap`.

    An article of the wrong length, or that repeats a sentence of its lead, loses 2.
    """
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    marks = []
    for lead, rest in map(lead_and_rest, documents):
        ours, theirs = (re.findall(r"\w+", " ".join(each).lower()) for each in (lead, rest))
        content, later = [word for word in ours if word not in ENGLISH_STOP_WORDS], set(theirs)
        share = sum(word in later for word in content) / max(1, len(content))
        is_fit = len(ours) in _LEAD_WORDS and len(theirs) in _REST_WORDS
        marks.append(share - overlap - 2 * (not is_fit or not set(lead).isdisjoint(rest)))
    return marks


def with_noise(clean: Ids, other: Ids, least: float, most: float, reach: float) -> Ids:
    """With tokens of `other` put in, and then shuffled so that none moves beyond its `reach`."""
    count = round(len(clean) * (least + (most - least) * float(torch.rand(()))))
    tokens = list(clean)
    for pick in torch.randint(len(other), (count,)).tolist():
        tokens.insert(int(torch.randint(len(tokens) + 1, ())), other[pick])
    keys = torch.arange(len(tokens)) + torch.rand(len(tokens)) * (int(reach * len(tokens)) + 1)
    return [tokens[i] for i in keys.argsort(stable=True).tolist()]
