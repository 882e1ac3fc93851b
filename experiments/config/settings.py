"""Every setting. A profile fills in each MISSING, and the docstrings make the reference page."""

import shlex
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from omegaconf import MISSING

from datamodules.text.genre import Genre
from experiments.config.values import Written, bounded, input_path, keys
from lightning_modules.recipes import Precision
from stas_core import UserError
from stas_core.files import user_path
from stas_core.settings import flatten
from summarizers.fiction.constants import Constants

Profile = Literal["quick", "laptop", "paper"]
SelectorName = Literal["greedy", "backtracking", "beam"]
ScorerName = Literal[
    "textrank",
    "noun_adjective",
    "verb",
    "kmeans",
    "kmeans_angular",
    "svr",
    "multinomial_nb",
    "ensemble",
]
LARGEST_SEED = 2**31 - 1
_MOST_SEEDS, _MOST_PROCESSES = 1000, 4096
_LEAST_SHARE = 0.0001
_ARTIFACTS = ("results", "checkpoints")


@dataclass
class DataSettings:
    """The corpus, its columns, and the sample that a run draws from it."""

    cnndm: str | None = input_path()
    """The folder of CNN/DailyMail. Without it, the corpus is downloaded."""
    nyt: str | None = input_path()
    """The folder of the New York Times corpus."""
    fiction: str | None = input_path()
    """A folder or file of stories. Without it, SQuALITY is downloaded."""
    brown: str | None = input_path()
    """The Brown Corpus, as NLTK's `brown.zip` or its folder, for English word frequencies."""
    own: str | None = input_path()
    """Your own corpus, as a JSON Lines, CSV or parquet file or a folder of them."""
    text_column: str | None = None
    """The column of texts, if its name is not a usual one such as `text` or `article`."""
    summary_column: str | None = None
    """The column of summaries. Several names give several references."""
    id_column: str | None = None
    """The column of ids, or `none`. Without one, an id is a hash of the text."""
    split_column: str | None = None
    """The column that names each row's split, or `none`."""
    summary_list: Literal["auto", "sentences", "references"] = "auto"
    """Whether a flat list holds one summary's sentences or several references."""
    validation_share: float | None = bounded(None, 0.001, 0.99)
    """The share drawn if the corpus lacks this split: 0.1, or 0.2 of stories."""
    test_share: float | None = bounded(None, 0.001, 0.99)
    """The share drawn if the corpus lacks this split: 0.1, or 0.4 of stories."""
    bundled: bool = False
    """Use the few model-written texts in the package in place of a corpus."""
    train: int | Literal["all"] = bounded(MISSING, 1)
    """The number of training articles to sample."""
    validation: int | Literal["all"] = bounded(MISSING, 1)
    """The number of validation articles to sample."""
    test: int | Literal["all"] = bounded(MISSING, 1)
    """The number of test articles to sample."""
    seed: int = bounded(0, 0, LARGEST_SEED)
    """Seeds the samples and any drawn splits, which are the same for every `seed`."""
    ptb: bool = MISSING
    """Tokenise in Penn Treebank style. With a `checkpoint`, the default is as it was trained."""
    skip_bylines: bool = MISSING
    """Drop openings such as `By . Name .` from the training articles."""


@dataclass
class ModelSettings:
    """The STAS network."""

    encoder: str = MISSING
    """The token encoder: a Hugging Face name, a folder, or `hashing` for a fixed random vector a
    word. A name is not pinned to a revision."""
    encoder_layers: int | None = bounded(None, 1)
    """Keep only this many of the token encoder's first layers."""
    frozen: bool = MISSING
    """Cache one vector for each sentence, instead of fine-tuning a BERT or RoBERTa."""
    width: int | None = bounded(MISSING, 4)
    """The width of the sentence encoder. `null` takes the token encoder's."""
    layers: int = bounded(MISSING, 1)
    """The layers of the sentence encoder."""
    heads: int | None = bounded(None, 1)
    """Its attention heads, by default width / 64. For the authors' files, those of every part."""
    feed_forward_ratio: int = bounded(MISSING, 1)
    """The feed-forward size as a multiple of the width."""
    decoder_width: int | None = bounded(MISSING, 4)
    """The width of both decoders."""
    decoder_layers: int = bounded(MISSING, 1)
    """The layers of each decoder."""
    adaptive_softmax: bool = MISSING
    """Use narrow output layers for rare words."""
    dropout: float = bounded(MISSING, 0, 0.9)
    """The dropout rate of every trained layer."""
    init: Literal["authors", "local"] = "authors"
    """The initial weights. With `local`, attention starts on nearby sentences."""
    content_scale: float = bounded(1.0, 0)
    """Multiplies a sentence's vector before its position is added."""
    pointer_repeats: bool = True
    """Whether the pointer may choose a sentence twice in training."""
    shuffling: bool = True
    """Whether it also learns to restore the order of shuffled sentences."""
    sentence_positions: bool = True
    """`false` removes sentence positions, which is the paper's ablation (a)."""
    restart_positions: bool = False
    """Restart token positions in each sentence, which is ablation (b)."""
    sentence_tokens: int = bounded(55, 2)
    """The subwords read of a sentence. Ranking reads one fewer, as the authors do."""
    sentences: int = bounded(30, 1)
    """The most sentences that are read at once."""
    document_tokens: int = bounded(512, 4)
    """The most subwords that are read at once."""


# The first release's model had no such settings, and was built as these values say.
FIRST_MODEL = {
    name: getattr(ModelSettings, name) for name in ("init", "content_scale", "pointer_repeats")
}


@dataclass
class LossSettings:
    """The weights of STAS's three losses."""

    msp: float = bounded(MISSING, 0)
    """The loss of recovering a masked sentence's tokens."""
    shuffling: float = bounded(MISSING, 0)
    """The loss of restoring the order of shuffled sentences."""
    vector: float = bounded(MISSING, 0)
    """The small model's extra loss, of predicting a masked sentence's vector."""


@dataclass
class OptimSettings:
    """STAS's optimiser, which is AdamW."""

    token_lr: float = bounded(MISSING, 0)
    """The peak learning rate of the token encoder."""
    sentence_lr: float = bounded(MISSING, 0)
    """The peak learning rate of the sentence encoder."""
    decoder_lr: float = bounded(MISSING, 0)
    """The peak learning rate of the decoders."""
    warmup: int = bounded(MISSING, 1)
    """The steps to the peak, after which the rates fall as 1/√step."""
    weight_decay: float = bounded(0.01, 0)
    """It applies to every parameter."""
    clip: float = bounded(25.0, 0)
    """The largest gradient norm of each of those three parts. 0 turns clipping off."""


@dataclass
class TrainerSettings:
    """The length of a training, and the devices that it uses."""

    max_steps: int = bounded(MISSING, 1)
    """The number of updates."""
    batch_size: int = bounded(MISSING, 1)
    """The articles in one update, over all devices."""
    micro_batch_size: int = bounded(MISSING, 1)
    """The articles on one device at once."""
    precision: Precision = "auto"
    """`auto` is bf16 on a GPU that has it, fp16 on an older one, and otherwise fp32."""
    accelerator: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    """`auto` is `cuda` if a small test runs on the first GPU, and otherwise `cpu`."""
    devices: int | Literal["auto"] = bounded("auto", 1)
    """The devices on each node. `auto` is every GPU, but no more than an update has micro-batches,
    or else one CPU process."""
    num_nodes: int = bounded(1, 1)
    """The number of nodes that share one training."""
    launcher: str | None = None
    """The command that starts the processes on several nodes, such as `srun`."""
    workers: int = bounded(0, 0, _MOST_PROCESSES)
    """The data-loading processes for each device."""
    compile: bool = False
    """Compile each layer, which changes the dropout masks. It was tried only on a CPU."""
    deterministic: bool = False
    """Use deterministic kernels, which a GPU needs to repeat a run exactly."""
    checkpoint_every: int | None = bounded(MISSING, 1)
    """The steps between resume points. A sentence encoder writes at most 200."""
    checkpoint_minutes: float = bounded(20.0, 0.001)
    """A resume point is also written after this many minutes."""
    fit_micro_batch: bool = False
    """Give STAS as many articles at once as the GPU's memory holds."""

    def __post_init__(self) -> None:
        try:
            shlex.split(self.launcher or "")
        except ValueError:
            raise UserError(
                "trainer.launcher has a quote that is never closed. Close it."
            ) from None

    @property
    def is_distributed(self) -> bool:
        """Whether the user asked for several processes to share each training."""
        return self.launcher is not None or self.devices not in ("auto", 1)


@dataclass
class ValidateSettings:
    """Validation during STAS's training, which chooses the weights to keep."""

    every: int = bounded(MISSING, 0)
    """The steps between validations. 0 keeps the last weights."""
    documents: int | Literal["all"] = bounded("all", 1)
    """How many of the validation articles are used."""
    attention: Literal["masked", "unmasked"] = "masked"
    """As `rank.attention`. It is separate, so that changing `rank.*` never trains again."""
    blocking: bool = True
    """As `rank.blocking`."""


@dataclass
class ScaleSettings:
    """Training STAS on part of its sample."""

    share: float = 1.0
    """The share of the training sample, of the steps and of the warm-up that STAS gets."""
    sizes: list[float] = field(default_factory=lambda: [0.1, 0.3, 1.0])
    """The shares that the `scale` experiment compares. It always includes 1."""

    def __post_init__(self) -> None:
        for key, shares in {"share": [self.share], "sizes": self.sizes}.items():
            for share in (share for share in shares if not _LEAST_SHARE <= share <= 1):
                raise UserError(
                    f"scale.{key} cannot be {share:g}. Give a share of the training articles, from "
                    f"{_LEAST_SHARE} to 1, such as 0.1 for a tenth. data.train sets their number."
                )


@dataclass
class RankSettings:
    """How STAS ranks. Of the first four, those that are not given are tuned on validation."""

    gamma1: float | None = bounded(None, 0)
    """The weight of a sentence's own score in Eq. 14."""
    gamma2: float | None = bounded(None, 0)
    """The weight of the attention that it receives. Given one γ, the other is 1 − γ."""
    iterations: int | Literal["converged"] | None = bounded(None, 1)
    """How often the scores are propagated, or `converged` for up to 22 times."""
    temperature: float | None = None
    """The temperature of the attention's softmax."""
    attention: Literal["masked", "unmasked"] = "masked"
    """`masked` takes each row from the pass that masks its sentence, and `unmasked` takes all rows
    from one plain pass."""
    direction: Literal["ji", "ij"] = "ji"
    """`ji` counts the attention that a sentence receives, and `ij` what it gives."""
    prior: Literal["recovery", "uniform"] = "recovery"
    """The starting scores r̃: how well each sentence is recovered, or all equal."""
    layers: Literal["all", "last"] = "all"
    """The sentence layers whose attention is averaged. `last` is not in the paper."""
    copy: bool = False
    """Reweight the attention by shared words, as STAS+ does. It is not in the paper."""
    blocking: bool = True
    """Skip a sentence that shares a trigram with an earlier pick."""
    precision: Precision = "auto"
    """The precision of the network's passes, as in `trainer.precision`."""


@dataclass
class SweepSettings:
    """Tuning on validation."""

    trials: int = bounded(MISSING, 0)
    """The trials for each row. A news row's grid always runs in full. On fiction, 0 leaves out the
    tuned rows."""
    metric: Literal["rouge1", "rouge2", "rougeL", "mean"] = "rouge1"
    """The score to maximise. For fiction the default is `rouge2`."""
    temperatures: list[float] = field(default_factory=lambda: [1.0])
    """The values of `rank.temperature` to try."""
    max_tied: float = bounded(MISSING, 0, 1)
    """The largest share of summaries that ties may decide in a winning trial."""


@dataclass
class PacSumSettings:
    """The sentence encoders of PacSum and TextRank."""

    bert: str = MISSING
    """A Hugging Face name, a folder, or `hashing`. Skip-thought uses its subwords."""
    roberta: str = MISSING
    """The same, for the row `pacsum_roberta`."""
    roberta_layers: int | None = bounded(None, 1)
    """Keep only this many of RoBERTa's first layers."""
    roberta_articles: int | Literal["all"] = bounded("all", 1)
    """How many of the training articles RoBERTa learns from."""
    frozen: bool = MISSING
    """Train two small heads over cached vectors, instead of two whole encoders."""
    steps: int = bounded(MISSING, 1)
    """The number of updates."""
    batch_size: int = bounded(MISSING, 1)
    """The sentences in one update, over all devices."""
    micro_batch_size: int = bounded(MISSING, 1)
    """The sentences on one device at once. Lower it to use several devices."""
    lr: float = bounded(MISSING, 0)
    """Adam's constant learning rate."""


@dataclass
class SkipThoughtSettings:
    """The skip-thought encoder of TextRank."""

    width: int = bounded(MISSING, 4)
    """The width of its GRUs."""
    word_width: int = bounded(MISSING, 1)
    """The width of its word vectors."""
    steps: int = bounded(MISSING, 1)
    """The number of updates."""
    batch_size: int = bounded(MISSING, 1)
    """The sentences in one update, over all devices."""
    micro_batch_size: int = bounded(MISSING, 1)
    """The sentences on one device at once."""
    lr: float = bounded(MISSING, 0)
    """Adam's constant learning rate."""


@dataclass(frozen=True)
class FictionSettings(Constants):
    """The fiction experiment. A default is the paper's only where its line says so."""

    selector: SelectorName = "greedy"
    """The selector of every scorer's row."""
    scorer: ScorerName = "ensemble"
    """The scorer of every selector's row."""
    stas: bool = True
    """Whether to run the rows that apply STAS to stories."""


@dataclass
class WandbSettings:
    """Logging to Weights & Biases."""

    mode: Literal["offline", "online", "disabled"] = "offline"
    """`offline` writes to `<output>/wandb`, and needs no account."""
    project: str = "stas-suite"
    """The project that receives the runs."""
    entity: str | None = None
    """The user or team that owns the project."""
    artifacts: list[str] = field(default_factory=list)
    """What to upload as artifacts: `results`, `checkpoints` or both."""
    text: bool = False
    """Also send what holds documents' text or ids."""
    timeout: int = bounded(30, 1)
    """The seconds to wait for the server. An artifact's size adds to it."""

    def __post_init__(self) -> None:
        for name in self.artifacts:
            if name not in _ARTIFACTS:
                raise UserError(
                    f"wandb.artifacts cannot hold '{name}'. Give results, checkpoints or "
                    "results,checkpoints."
                )


@dataclass
class SlurmSettings:
    """Running the workers of `run` as a Slurm array."""

    tasks: int | None = bounded(None, 1)
    """The number of tasks. Without it, Slurm is not used."""
    partition: str | None = None
    """The partition, if not the cluster's default."""
    minutes: int = bounded(240, 5)
    """Each task's time limit."""
    cpus: int = bounded(1, 1)
    """The CPUs of each task."""
    gpus: int = bounded(0, 0)
    """The GPUs of each task, which share each training."""
    memory_gb: int = bounded(8, 1)
    """The memory of each task."""
    options: list[str] = field(default_factory=list)
    """Other options of `sbatch`, each as `NAME=VALUE` or `NAME`."""


@dataclass
class Settings:
    """What to run, and where it goes."""

    profile: Profile = "quick"
    """The size of the run, which gives most other settings their defaults."""
    dataset: Literal["cnndm", "nyt", "fiction", "own"] = "cnndm"
    """The corpus. Without it, a table covers each corpus that it has figures for."""
    seed: int = bounded(1, 0, LARGEST_SEED)
    """Seeds the weights, batches, dropout, tuning and the `random` row."""
    seeds: int = bounded(MISSING, 1, _MOST_SEEDS)
    """How many trainings a trained row averages, counting up from `seed`."""
    rows: list[str] | None = None
    """Run only these rows. Another table's row, a method or `FILE.py:NAME` joins the table."""
    splits: list[str] = field(default_factory=lambda: ["validation", "test"])
    """The splits to report. With `validation` alone, no test document is scored."""
    output: str = "runs"
    """The folder for results."""
    cache: str | None = None
    """The folder for finished work, by default `<output>/cache`. Runs may share it."""
    checkpoint: str | None = input_path()
    """Rank with this STAS model and train none: ours, a Lightning `.ckpt` or the authors'."""
    systems: list[str] = field(default_factory=list, metadata={"is_input_path": True})
    """Files of other systems' summaries, each of which becomes a row."""
    quoted: bool = True
    """`false` trains and measures the six systems that Table 1 otherwise only quotes."""
    examples: int = bounded(4, 1)
    """How many articles the `examples` and `rivals` experiments show."""
    figures: bool = True
    """Whether to draw the figures."""
    text: Literal["builtin", "stanza"] = MISSING
    """The sentence splitter."""
    long: Literal["truncate", "windows"] = "truncate"
    """`truncate` reads an article's start, as the authors do, and `windows` reads all of it."""
    rouge: Literal["exact", "rouge-score", "perl"] = "exact"
    """The implementation behind reported scores. Tuning always uses `exact`."""
    jobs: int | Literal["auto"] = bounded("auto", 1, _MOST_PROCESSES)
    """The worker processes that share the rows and seeds. `auto` is one a core or GPU."""
    data: DataSettings = field(default_factory=DataSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    loss: LossSettings = field(default_factory=LossSettings)
    optim: OptimSettings = field(default_factory=OptimSettings)
    trainer: TrainerSettings = field(default_factory=TrainerSettings)
    validate: ValidateSettings = field(default_factory=ValidateSettings)
    scale: ScaleSettings = field(default_factory=ScaleSettings)
    rank: RankSettings = field(default_factory=RankSettings)
    sweep: SweepSettings = field(default_factory=SweepSettings)
    pacsum: PacSumSettings = field(default_factory=PacSumSettings)
    skipthought: SkipThoughtSettings = field(default_factory=SkipThoughtSettings)
    fiction: FictionSettings = field(default_factory=FictionSettings)
    wandb: WandbSettings = field(default_factory=WandbSettings)
    slurm: SlurmSettings = field(default_factory=SlurmSettings)
    options: dict[str, Written] = field(default_factory=dict)
    """A method's own option for one row, as in `options.pacsum_tfidf.beta=0.5`."""

    def flat(self) -> dict[str, Any]:
        """By dotted key, without what one command adds, such as a database's password."""
        values = flatten(asdict(self))
        return {key: values[key] for key in keys(Settings)}

    @property
    def corpus_genre(self) -> Genre:
        return "fiction" if self.dataset == "fiction" else "news"

    @property
    def output_folder(self) -> Path:
        return user_path(self.output)

    @property
    def cache_folder(self) -> Path:
        return user_path(self.cache) if self.cache else self.output_folder / "cache"
